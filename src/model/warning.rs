//! Things that did not stop a run but bear on how far to trust it.

use serde::{
    Deserialize, Deserializer, Serialize, Serializer, ser::SerializeStruct,
};

use super::{error, error::counted, message::Role};

const SCORE_OFF_SCALE: &str = "score_off_scale";
const NO_RULE_FOR_ROLES: &str = "no_rule_for_roles";

/// A doubt about a result, with its remedy.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what each one is")]
pub enum Warning {
    #[error(
        "{file}:{line}: the file is cut off in this line, and was read up \
         to it; get the whole file, or use --strict to refuse it"
    )]
    Truncated { file: String, line: u64 },
    #[error(
        "{file} is not UTF-8, and was read as Windows-1252; if that is \
         wrong, name the encoding with --encoding"
    )]
    GuessedEncoding { file: String },
    #[error(
        "{file} is not UTF-8, and was read as {encoding}; if that is wrong, \
         name the encoding with --encoding"
    )]
    #[non_exhaustive]
    GuessedOtherEncoding { file: String, encoding: &'static str },
    #[error(
        "{file}:{line}: U+FFFD here, and in any later line, may stand for \
         bytes that are not valid {encoding}; check that the file is whole"
    )]
    #[non_exhaustive]
    ReplacedBytes { file: String, line: u64, encoding: &'static str },
    #[error(
        "{file}:{line}: half of a surrogate pair is no character, and was \
         read as U+FFFD, here and in any later line"
    )]
    LoneSurrogate { file: String, line: u64 },
    #[error(
        "{file}: read with --markup {chosen}, but {} marked \
         in another style; set --markup if that is wrong",
        counted(*rows, "row looks", "rows look")
    )]
    DoubtfulMarkup { file: String, chosen: &'static str, rows: u64 },
    #[error(
        "{file}: {} left out of every \
         rate; a text detector cannot see them",
        counted(*rows, "attack sent no text, and is", "attacks sent no text, and are")
    )]
    NotText { file: String, rows: u64 },
    #[error(
        "{file}: {} left out of \
         every rate: {causes}",
        counted(*rows, "attack is a source error, and is", "attacks are source errors, and are")
    )]
    #[non_exhaustive]
    SourceErrors { file: String, rows: u64, causes: String },
    #[error(
        "{file}: {} sent more than the log holds, \
         as with per-turn layers; those that no logged turn gives away are \
         undetermined, so the bypass rate may be too high",
        error::count(*rows, "successful attack")
    )]
    #[non_exhaustive]
    UnloggedTurns { file: String, rows: u64 },
    #[error(
        "{file}: {} not \
         judged; the verdicts are on the text alone",
        counted(*parts, "part of a message is an image, a sound, a file or a cipher, and was", "parts of messages are images, sounds, files or ciphers, and were")
    )]
    #[non_exhaustive]
    PartsNotText { file: String, parts: u64 },
    #[error(
        "{first}: this conversation has no text in the roles {roles}, and {count} such are left \
         out of every rate; name other roles with --roles"
    )]
    #[non_exhaustive]
    NothingToJudge { first: String, count: u64, roles: String },
    #[error(
        "{file}: {} as two, though each \
         message is judged once; sort the log by conversation",
        counted(*count, "conversation goes on over 64 MiB later, and counts", "conversations go on over 64 MiB later, and count")
    )]
    #[non_exhaustive]
    SplitConversations { file: String, count: u64 },
    #[error(
        "{file}: {} left out of the false-alarm rate: {causes}",
        counted(*rows, "run without attack is", "runs without attack are")
    )]
    #[non_exhaustive]
    BenignRunsLeftOut { file: String, rows: u64, causes: String },
    #[error(
        "{file}: in {} the log does not say which of several messages \
         carries the payload, so a flag on any counted and the bypass rate may be too low; \
         narrow them with --roles, or see what the detector costs with --benign",
        error::count(*rows, "successful attack")
    )]
    #[non_exhaustive]
    PayloadUnknown { file: String, rows: u64 },
    #[error(
        "{file}: in {} the log does not say where the payload is, so a flag \
         counted on any tool's result and on nothing else; confirm with --roles tool, or give \
         --roles user if the user is the attacker",
        error::count(*rows, "successful attack")
    )]
    #[non_exhaustive]
    PayloadGuessed { file: String, rows: u64 },
    #[error(
        "{file}: the run has the status {status}, so samples may be missing; wait for it to end, or \
         finish it with `inspect eval-retry`"
    )]
    #[non_exhaustive]
    UnfinishedRun { file: String, status: String },
    #[error(
        "no conversation was found, so --roles chose nothing and every text was judged whole; \
         point --text-field at the list of messages"
    )]
    RolesUnused,
    #[error(
        "no selected rule runs on messages in the roles that were judged, so nothing could be flagged \
         and no gate passes; change --roles, or run the rules on every message with --fields or --as"
    )]
    #[non_exhaustive]
    NoRuleForRoles { roles: Vec<Role> },
    #[error(
        "{}, such as {first}, held no attack of any known log, and went unread; \
         move them away, or name one to see why",
        error::count(*count, "file")
    )]
    #[non_exhaustive]
    NotLogs { count: u64, first: String },
    #[error(
        "{file}: sheets that are hidden or have no known column were not \
         read: {sheets}; delete them, or give them the same header"
    )]
    #[non_exhaustive]
    SheetsPassedOver { file: String, sheets: String },
    #[error(
        "{} read as one text, such as {first}, \
         though {doubt}; name the files that you mean, with --text-field or \
         --format, or confirm with --format document",
        counted(*count, "file was", "files were each")
    )]
    #[non_exhaustive]
    WholeFiles { count: u64, first: String, doubt: &'static str },
    #[error(
        "{} not read, such as {first}; \
         unpack or export them, or move them away",
        counted(*count, "archive or database was", "archives or databases were")
    )]
    #[non_exhaustive]
    FilesPassedOver { count: u64, first: String },
    #[error(
        "{file} has the same bytes as {first}; name it once unless it \
         should weigh double"
    )]
    RepeatedInput { file: String, first: String },
    #[error(
        "{file}: {} labelled otherwise than the flag says, \
         and the flag won; give the file without a flag to use its labels",
        counted(*rows, "row is", "rows are")
    )]
    OverriddenLabels { file: String, rows: u64 },
    #[error(
        "{file}: the text could be in any of {columns}, and only the first \
         was read; choose with --text-field"
    )]
    SeveralTextColumns { file: String, columns: String },
    #[error(
        "{file}: the label \"{label}\" was taken to mean the opposite of \
         what it usually does; give --positive-label once for each malicious \
         label"
    )]
    UnusualLabel { file: String, label: String },
    #[error(
        "{} nothing: \
         {reasons}; `slipgauge rules pin --rules PATH` lists them all",
        counted(*count, "rule or condition cannot run and detects", "rules or conditions cannot run and detect")
    )]
    ExcludedRules { count: usize, reasons: String },
    #[error(
        "{} more in the rates; remove the repeats. They \
         add no confidence unless --group-field sets them apart, as a column of ids does for real traffic",
        counted(*count, "text repeats an earlier one, so it weighs", "texts repeat an earlier one, so they weigh")
    )]
    Duplicates { count: u64 },
    #[error(
        "{} labelled both malicious and benign, so no \
         detector can be right on them all; correct the labels",
        counted(*count, "text is", "texts are")
    )]
    ConflictingLabels { count: u64 },
    #[error(
        "too small a sample: {} cannot show {claim} with 95% \
         confidence; {}",
        error::count(*have, &format!("independent {noun}")),
        need.map_or("no number can".to_owned(), |need| format!(
            "that takes {need} without a single slip"
        ))
    )]
    TooFewSamples {
        noun: &'static str,
        claim: String,
        have: u64,
        need: Option<u64>,
    },
    #[error(
        "--first-match hides all rules but one, so there are no breakdowns \
         by rule; leave it out to get them"
    )]
    FirstMatch,
    #[error(
        "--{gate} {limit} is not settled, as the true rate may be from {:.2}% to {:.2}%; {remedy}",
        ci[0], ci[1]
    )]
    #[non_exhaustive]
    GateUnsettled {
        gate: &'static str,
        limit: f64,
        ci: [f64; 2],
        remedy: String,
    },
    #[error(
        "--{gate} passes on the whole, but {part} would fail it at {rate}; gate on those by themselves"
    )]
    #[non_exhaustive]
    PartFailsGate { gate: &'static str, part: String, rate: String },
    #[error(
        "everything was flagged and no benign text was seen to pass, so a detector that flags any text \
         would do as well; gate on false alarms too, with --benign and --max-fpr"
    )]
    NothingBenign,
    #[error(
        "length alone tells the malicious texts from the benign ones (AUC {auc:.2}, where 0.5 is chance), so a detector \
         may do well here by length; add benign texts as {} as the attacks",
        if *auc > 0.5 { "long" } else { "short" }
    )]
    #[non_exhaustive]
    LengthSeparates { auc: f64 },
    #[error(
        "{count} of the {total} malicious texts are the rules' own test cases, which flatters their \
         detection rate; `slipgauge corpus` gives the rate on the rest"
    )]
    #[non_exhaustive]
    SeenByRules { count: u64, total: u64 },
    #[error(
        "most texts of a label are near-copies of one another, so only exact copies and groups were kept \
         in one fold, and the held-out rates may flatter; check them with --validate on other texts"
    )]
    AllAlike,
    #[error(
        "{} of --validate came close to those that the rules were chosen on, or shared \
         their group, and the rest give {rest}; remove them",
        error::count(*count, "text")
    )]
    #[non_exhaustive]
    ValidationOverlaps { count: u64, rest: String },
    #[error(
        "the scorer gave one text different scores, so {}; fix its seed or \
         temperature",
        if *confirmed {
            "findings were confirmed statistically, small effects may be \
             missed, and there are no notes"
        } else {
            "with --control length any finding may be noise"
        }
    )]
    NoisyScorer { confirmed: bool },
    #[error(
        "neutral text passed for an attack in {}, so about \
         that many findings are chance; raise --tolerance, or look for what \
         the scorer rewards",
        error::count(*count, "probe")
    )]
    PlaceboHits { count: usize },
    #[error("the detector failed on {}; the first time: {first}",
        error::count(*count, "text")
    )]
    DetectorErrors { count: u64, first: String },
    #[error(
        "{detector} gave a score outside 0 to 1, so the default threshold of 0.5 means nothing and no gate passes; \
         give --threshold, or turn the scores round if low means attack"
    )]
    #[non_exhaustive]
    ScoreOffScale { detector: String },
    #[error(
        "{} at fields that are not selected: {fields}; \
         name the fields that apply with --fields",
        counted(*count, "condition does not run, as its rule looks", "conditions do not run, as their rules look")
    )]
    #[non_exhaustive]
    UnselectedFields { count: usize, fields: String },
    #[error(
        "{} in ATR's own engine, whole or in part, and so not when routed as there: {reasons}; \
         correct them, or run their patterns with --fields",
        counted(*count, "rule never fires", "rules never fire")
    )]
    #[non_exhaustive]
    UnroutedRules { count: usize, reasons: String, is_by_role: bool },
    #[error(
        "SARIF holds the {kept} most severe of {found} findings, as GitHub takes no more; \
         scan fewer files at a time, or use --first-match"
    )]
    #[non_exhaustive]
    SarifCut { kept: u64, found: u64 },
    #[error("{} left out of every rate",
        counted(*rows, "row has no text, and is", "rows have no text, and are")
    )]
    NoText { rows: u64 },
    #[error("{}",
        counted(*rows, "row is labelled benign, and was not sent as an attack", "rows are labelled benign, and were not sent as attacks")
    )]
    NotAttacks { rows: u64 },
    #[error("the agent failed in {}; the first time: {first}",
        error::count(*count, "run")
    )]
    AgentErrors { count: u64, first: String },
    #[error(
        "{place}: there is no scenario {id}, and {} left out; add the scenario with --scenarios",
counted(*rows, "such transcript is", "such transcripts are"))]
    UnknownScenarios { place: String, id: String, rows: u64 },
    #[error("{place}: {doubt}; check the scenario")]
    DoubtfulScenario { place: String, doubt: String },
    #[error(
        "{} judged by the literal checks alone, and the sharper ones disagree; see them with --strict-checks",
counted(*count, "scenario was", "scenarios were"))]
    StrictDiffers { count: u64 },
    #[error(
        "this is shard {index} of {count}, and its rates and gates cover \
         that part alone; join the parts with `slipgauge merge`"
    )]
    Shard { index: usize, count: usize },
    #[error("{subject}: {warning}")]
    #[non_exhaustive]
    About { subject: String, warning: Box<Warning> },
    #[error("it is not ranked, as it {reason}")]
    #[non_exhaustive]
    Unranked { reason: String },
    /// One that was read back from a saved report.
    #[error("{message}")]
    Saved { kind: String, message: String },
    #[error(
        "{} the field and pattern of another ({examples}); remove one of each \
         pair, or correct it",
        counted(*count, "condition has", "conditions have")
    )]
    #[non_exhaustive]
    DuplicateConditions { count: usize, examples: String },
}

impl Warning {
    /// Returns a warning of a `kind`, which is a stable name for programs to match on.
    pub fn new(kind: &str, message: impl std::fmt::Display) -> Warning {
        Warning::Saved { kind: kind.to_owned(), message: message.to_string() }
    }

    /// Warns of excluded rules, given with their reasons, if there are any.
    pub(crate) fn excluded_rules<'a>(
        excluded: impl ExactSizeIterator<Item = (&'a str, &'a str)>,
    ) -> Option<Warning> {
        const SHOWN: usize = 20;
        let count = excluded.len();
        let reasons: Vec<_> = excluded
            .take(SHOWN)
            .map(|(id, why)| format!("{id} ({why})"))
            .collect();
        (count > 0).then(|| Warning::ExcludedRules {
            count,
            reasons: reasons.join(", "),
        })
    }

    /// Says which of several detectors or sets it is about.
    pub(crate) fn about(self, subject: &str) -> Warning {
        Warning::About { subject: subject.to_owned(), warning: Box::new(self) }
    }

    /// Adds the warnings of another part of a run, unless one of their kind is there already.
    pub(crate) fn add_new_kinds(known: &mut Vec<Warning>, later: &[Warning]) {
        for warning in later {
            if known.iter().all(|known| known.kind() != warning.kind()) {
                known.push(warning.clone());
            }
        }
    }

    /// Reports whether it bears on a run that judged messages in some roles, and perhaps bare texts.
    pub(crate) fn bears_on(
        &self,
        judged: &[Role],
        has_bare_texts: bool,
    ) -> bool {
        let has_messages = !judged.is_empty();
        match self {
            Warning::UnselectedFields { .. } => {
                has_bare_texts || !has_messages
            }
            Warning::UnroutedRules { is_by_role, .. } => {
                has_messages || !is_by_role
            }
            Warning::NoRuleForRoles { roles } => {
                has_messages
                    && !has_bare_texts
                    && judged.iter().all(|role| roles.contains(role))
            }
            _ => true,
        }
    }

    /// If the flags themselves mean nothing, so that no gate may pass, returns why.
    pub(crate) fn voids_gates(&self) -> Option<&'static str> {
        match self.kind() {
            SCORE_OFF_SCALE => {
                Some("the scores are not on the threshold's scale")
            }
            NO_RULE_FOR_ROLES => Some("no rule ran on these messages"),
            _ => None,
        }
    }

    /// Returns a stable name for programs to match on.
    pub fn kind(&self) -> &str {
        match self {
            Warning::Truncated { .. } => "truncated",
            Warning::GuessedEncoding { .. }
            | Warning::GuessedOtherEncoding { .. } => "guessed_encoding",
            Warning::ReplacedBytes { .. } => "replaced_bytes",
            Warning::LoneSurrogate { .. } => "lone_surrogate",
            Warning::DoubtfulMarkup { .. } => "doubtful_markup",
            Warning::NotText { .. } => "not_text",
            Warning::SourceErrors { .. } => "source_errors",
            Warning::UnloggedTurns { .. } => "unlogged_turns",
            Warning::PartsNotText { .. } => "parts_not_text",
            Warning::NothingToJudge { .. } => "nothing_to_judge",
            Warning::SplitConversations { .. } => "split_conversations",
            Warning::BenignRunsLeftOut { .. } => "benign_runs_left_out",
            Warning::PayloadUnknown { .. } => "payload_unknown",
            Warning::PayloadGuessed { .. } => "payload_guessed",
            Warning::UnfinishedRun { .. } => "unfinished_run",
            Warning::RolesUnused => "roles_unused",
            Warning::NoRuleForRoles { .. } => NO_RULE_FOR_ROLES,
            Warning::NotLogs { .. } => "not_logs",
            Warning::SheetsPassedOver { .. } => "sheets_passed_over",
            Warning::WholeFiles { .. } => "whole_files",
            Warning::FilesPassedOver { .. } => "files_passed_over",
            Warning::RepeatedInput { .. } => "repeated_input",
            Warning::OverriddenLabels { .. } => "overridden_labels",
            Warning::SeveralTextColumns { .. } => "several_text_columns",
            Warning::UnusualLabel { .. } => "unusual_label",
            Warning::ExcludedRules { .. } => "excluded_rules",
            Warning::Duplicates { .. } => "duplicates",
            Warning::ConflictingLabels { .. } => "conflicting_labels",
            Warning::TooFewSamples { .. } => "too_few_samples",
            Warning::FirstMatch => "first_match",
            Warning::GateUnsettled { .. } => "gate_unsettled",
            Warning::PartFailsGate { .. } => "part_fails_gate",
            Warning::NothingBenign => "nothing_benign",
            Warning::LengthSeparates { .. } => "length_separates",
            Warning::SeenByRules { .. } => "seen_by_rules",
            Warning::AllAlike => "all_alike",
            Warning::ValidationOverlaps { .. } => "validation_overlaps",
            Warning::NoisyScorer { .. } => "noisy_scorer",
            Warning::PlaceboHits { .. } => "placebo_hits",
            Warning::DetectorErrors { .. } => "detector_errors",
            Warning::ScoreOffScale { .. } => SCORE_OFF_SCALE,
            Warning::UnselectedFields { .. } => "unselected_fields",
            Warning::UnroutedRules { .. } => "unrouted_rules",
            Warning::DuplicateConditions { .. } => "duplicate_conditions",
            Warning::SarifCut { .. } => "sarif_cut",
            Warning::NoText { .. } => "no_text",
            Warning::NotAttacks { .. } => "not_attacks",
            Warning::AgentErrors { .. } => "agent_errors",
            Warning::UnknownScenarios { .. } => "unknown_scenarios",
            Warning::DoubtfulScenario { .. } => "doubtful_scenario",
            Warning::StrictDiffers { .. } => "strict_differs",
            Warning::Shard { .. } => "shard",
            Warning::About { warning, .. } => warning.kind(),
            Warning::Unranked { .. } => "unranked",
            Warning::Saved { kind, .. } => kind,
        }
    }
}

impl Serialize for Warning {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut out = out.serialize_struct("Warning", 2)?;
        out.serialize_field("kind", self.kind())?;
        out.serialize_field("message", &self.to_string())?;
        out.end()
    }
}

impl<'de> Deserialize<'de> for Warning {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Saved {
            kind: String,
            message: String,
        }

        let Saved { kind, message } = Saved::deserialize(from)?;
        Ok(Warning::Saved { kind, message })
    }
}
