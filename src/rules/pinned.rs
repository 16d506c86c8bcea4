//! The built-in rules, as the build script has prepared them.
//!
//! A scan needs their outline and their engine, and neither is parsed at run
//! time. The rest is read when something first asks for it.

use std::{collections::BTreeMap, sync::LazyLock};

use slipgauge_engine::Engine;

use super::{
    digest::{Condition, Digest, Logic, Rule},
    route::Routing,
    test_cases::TestCases,
};
use crate::model::Severity;

include!(concat!(env!("OUT_DIR"), "/outline.rs"));

pub(super) static DIGEST: LazyLock<Digest> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../digest/atr.json"))
        .expect("the build script has read it")
});
pub(super) static ROUTING: LazyLock<Routing> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../digest/routing.json"))
        .expect("a test has read it")
});
pub(super) static TEST_CASES: LazyLock<TestCases> = LazyLock::new(|| {
    TestCases::from_lines(include_str!("../../digest/test-cases.txt"))
        .expect("a test has read it")
});

struct RuleOutline {
    id: &'static str,
    category: &'static str,
    severity: Severity,
    maturity: Option<&'static str>,
    logic: Logic,
    /// The index of each, and the place of its field in [`FIELDS`].
    conditions: &'static [(u16, u8)],
}

/// Returns the digest without its titles and patterns.
pub(super) fn outline() -> Digest {
    let condition = |&(index, field): &(u16, u8)| Condition {
        index: index.into(),
        field: FIELDS[usize::from(field)].to_owned(),
        pattern: String::new(),
    };
    let rule = |rule: &RuleOutline| Rule {
        id: rule.id.to_owned(),
        title: None,
        category: rule.category.to_owned(),
        severity: rule.severity,
        maturity: rule.maturity.map(str::to_owned),
        logic: rule.logic,
        expression: None,
        conditions: rule.conditions.iter().map(condition).collect(),
    };
    Digest {
        atr_version: Some(ATR_VERSION.to_owned()),
        atr_commit: Some(ATR_COMMIT.to_owned()),
        rules_seen: RULES_SEEN,
        skipped: owned(SKIPPED),
        excluded: owned(EXCLUDED),
        rules: RULES.iter().map(rule).collect(),
        ..Digest::new()
    }
}

fn owned(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    pairs.iter().map(|&(key, value)| (key.into(), value.into())).collect()
}

pub(super) fn engine() -> Engine {
    /// So that the tables are used where they lie.
    #[repr(C, align(64))]
    struct Aligned<T: ?Sized>(T);

    static BYTES: &Aligned<[u8]> =
        &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/engine.bin")));
    Engine::from_bytes(&BYTES.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::sha256;

    #[test]
    fn the_outline_is_the_digest_without_its_texts() {
        let mut digest = DIGEST.clone();
        assert_eq!(sha256(digest.to_json().as_bytes()), SHA256);
        for rule in &mut digest.rules {
            rule.title = None;
            for condition in &mut rule.conditions {
                condition.pattern.clear();
            }
        }
        assert_eq!(outline().to_json(), digest.to_json());
    }
}
