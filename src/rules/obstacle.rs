//! Why a condition is not selected.

/// What keeps a condition from running. It displays as a clause.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub(super) enum Obstacle {
    #[error("the rule's severity is below --min-severity")]
    Severity,
    #[error("the rule's maturity is not in --maturity")]
    Maturity,
    #[error("the rule is not in --rule")]
    NotNamed,
    #[error("the rule is in --exclude-rule")]
    Excluded,
    #[error("its field is not in --fields")]
    Field,
    #[error("the event of --as has no text for its field")]
    EventField,
    #[error("the rule needs a condition on a field that gets no text")]
    AnotherField,
    #[error("the rule needs a condition that cannot run")]
    LostCondition,
    #[error("ATR's own engine does not run the rule on the event of --as")]
    Source,
    #[error("ATR's own engine does not run deprecated rules")]
    Deprecated,
    #[error(
        "on a skill the rule needs two matches, and it stops at its first"
    )]
    NeedsTwo,
}
