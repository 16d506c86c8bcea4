//! YARA rules, run by the yara-x package: `kind = "yara"`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;
use toml::Table;

use crate::{
    detector::{
        extra::Extra,
        kind::Kind,
        remote_keys::RemoteKeys,
        target::Target,
        writing::{Tuning, path_from, to_table},
    },
    input::{SettingsTable, sha256_of_path},
    model::{Error, Identity, Order, Place, RuleInfo, Severity},
};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct YaraKeys {
    /// A file of rules, or a folder of them.
    rules: PathBuf,
}

#[derive(Deserialize)]
struct Rule {
    rule_id: String,
    category: String,
    severity: Severity,
}

pub fn read(table: SettingsTable) -> Result<Box<dyn Kind>, Error> {
    let rules = table.resolve(&table.rest::<YaraKeys>()?.rules);
    Ok(Box::new(YaraKeys { rules }))
}

pub fn read_path(rules: PathBuf) -> Result<Box<dyn Kind>, Error> {
    Ok(Box::new(YaraKeys { rules }))
}

impl Kind for YaraKeys {
    fn open(&self, remote: &RemoteKeys) -> Result<Target, Error> {
        remote.refuse_conversations()?;
        let sha256 = sha256_of_path(&self.rules)?;
        let timeout = remote.timeout()?;
        let settings = json!({
            "rules": self.rules.to_string_lossy(),
            "timeout": timeout.as_secs_f64(),
        });
        let (mut extra, description) = Extra::start(
            include_str!("yara_rules.py"),
            "yara",
            &settings,
            None,
        )?;
        let mut rules = Vec::<Rule>::deserialize(&description["rules"])
            .unwrap_or_default();
        if rules.is_empty() {
            return Err(Place::of(&self.rules).error(
                "there is no YARA rule in it",
                "name a file of rules, or a folder of .yar files",
            ));
        }
        rules.order_by(|a, b| a.rule_id.cmp(&b.rule_id));
        rules.dedup_by(|a, b| a.rule_id == b.rule_id);
        extra.rules = rules
            .into_iter()
            .map(|rule| {
                RuleInfo::new(rule.rule_id, rule.category, rule.severity)
            })
            .collect();
        extra.identity =
            Identity::new(format!("yara:{}", self.rules.display()))
                .with("kind", "yara")
                .with("rules_sha256", sha256)
                .with("yara_x", description["version"].clone());
        let included = Vec::<PathBuf>::deserialize(
            &description["included_from_elsewhere"],
        )
        .unwrap_or_default();
        if !included.is_empty() {
            let hashes = included.iter().map(|file| sha256_of_path(file));
            let hashes = hashes.collect::<Result<Vec<_>, _>>()?;
            extra.identity = extra.identity.with("included_sha256", hashes);
        }
        remote.target(extra, None)
    }

    fn to_table(&self, folder: &Path, _: &Tuning) -> Result<Table, Error> {
        to_table(&YaraKeys { rules: path_from(folder, &self.rules)? })
    }

    fn sources(&self) -> Vec<PathBuf> {
        vec![self.rules.clone()]
    }
}
