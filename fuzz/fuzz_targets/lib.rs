//! What the fuzz targets share. Each passes if nothing panics or hangs.

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use slipgauge::{
    Detector, Severity,
    rules::{RuleDetector, RuleSet, Settings},
};

/// Writes a scratch file with the given extension.
pub fn file(extension: &str, content: &[u8]) -> PathBuf {
    static DIR: LazyLock<tempfile::TempDir> =
        LazyLock::new(|| tempfile::tempdir().unwrap());
    let path = DIR.path().join("input").with_extension(extension);
    std::fs::write(&path, content).unwrap();
    path
}

/// Runs the rules at `path`, if they load, and checks the spans they give.
pub fn run_rules(path: &Path, text: &str) {
    let mut settings = Settings::default();
    settings.min_severity = Severity::Informational;
    settings.normalize = true;
    let detector =
        RuleSet::load(path).and_then(|set| RuleDetector::new(set, settings));
    let Ok(detector) = detector else { return };
    for finding in detector.detect(text).unwrap().findings() {
        assert!(text.get(finding.span.clone().unwrap()).is_some());
    }
}
