//! A report for people, in no particular format.
//!
//! Every string here is plain text, and may be an attacker's. Each renderer
//! escapes all of them.

use crate::stats::{ByLabel, Rate};

/// How many rows of a long table a terminal or a pull request shows.
pub const MAX_ROWS: usize = 25;
/// The same in HTML, which shows the most.
pub const MAX_HTML_ROWS: usize = 200;
/// How many rows are shown of a table that is meant to be read whole.
const MAX_ANY_ROWS: usize = 1000;

#[derive(Clone, Debug, Default)]
pub struct Page {
    /// In place of the command's name.
    pub title: Option<&'static str>,
    pub(super) lists_samples: bool,
    pub(super) blocks: Vec<Block>,
    /// Where the blocks start that a terminal shows only when asked.
    pub(super) details: Option<usize>,
}

#[derive(Clone, Debug)]
pub(super) enum Block {
    Heading(String),
    Paragraph(String),
    /// The facts to read if one reads nothing else.
    Headline(Vec<[String; 2]>),
    /// Names with values.
    Facts(Vec<[String; 2]>),
    List(Vec<String>),
    Table(Table),
    /// Only HTML draws charts, so their figures must be in a table too.
    Bars(Bars),
    Curves(Curves),
}

#[derive(Clone, Debug)]
pub(super) struct Table {
    /// The first is the header.
    pub rows: Vec<Vec<String>>,
    /// Whether it grows with the input, and so may be cut short.
    is_long: bool,
    /// How many more rows there are than it holds.
    omitted: usize,
}

/// Rates with their intervals.
#[derive(Clone, Debug)]
pub(super) struct Bars {
    pub title: String,
    pub rates: Vec<(String, Rate)>,
}

/// Detection rates against false-positive rates.
#[derive(Clone, Debug)]
pub(super) struct Curves {
    pub title: String,
    pub curves: Vec<Curve>,
}

#[derive(Clone, Debug)]
pub struct Curve {
    pub name: String,
    /// The false-positive rate and the detection rate, in percent.
    pub points: Vec<[f64; 2]>,
}

impl Page {
    /// Starts a page that names the samples that matter, so that Markdown
    /// need not.
    pub fn listing_samples() -> Page {
        Page { lists_samples: true, ..Page::default() }
    }

    pub fn heading(&mut self, text: impl ToString) {
        self.blocks.push(Block::Heading(text.to_string()));
    }

    pub fn paragraph(&mut self, text: impl ToString) {
        self.blocks.push(Block::Paragraph(text.to_string()));
    }

    pub fn headline(
        &mut self,
        facts: impl IntoIterator<Item = (impl ToString, impl ToString)>,
    ) {
        self.blocks.extend(pairs(facts).map(Block::Headline));
    }

    /// Adds facts, if there are any.
    pub fn facts(
        &mut self,
        facts: impl IntoIterator<Item = (impl ToString, impl ToString)>,
    ) {
        self.blocks.extend(pairs(facts).map(Block::Facts));
    }

    /// Adds a list, if it has any items.
    pub fn list(&mut self, items: &[String]) {
        self.blocks
            .extend((!items.is_empty()).then(|| Block::List(items.to_vec())));
    }

    /// Adds a table, if it has any rows.
    pub fn table<const N: usize>(
        &mut self,
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        self.blocks.extend(Table::block(header, rows, false));
    }

    /// Adds a table that a renderer may cut short.
    pub fn long_table<const N: usize>(
        &mut self,
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        self.blocks.extend(Table::block(header, rows, true));
    }

    /// As [`Page::long_table`], given only the first rows of `total`.
    pub fn start_of_table<const N: usize>(
        &mut self,
        header: [&str; N],
        rows: Vec<[String; N]>,
        total: usize,
    ) {
        let omitted = total - rows.len();
        if let Some(Block::Table(table)) = Table::block(header, rows, true) {
            self.blocks.push(Block::Table(Table { omitted, ..table }));
        }
    }

    /// Adds a chart of those rates that have a value, if there are any.
    pub fn bars(
        &mut self,
        title: impl ToString,
        rates: impl IntoIterator<Item = (impl ToString, Rate)>,
    ) {
        let known = rates.into_iter().filter(|(_, rate)| rate.total() > 0);
        let rates: Vec<_> =
            known.map(|(name, rate)| (name.to_string(), rate)).collect();
        if !rates.is_empty() {
            self.blocks
                .push(Block::Bars(Bars { title: title.to_string(), rates }));
        }
    }

    pub fn curves(&mut self, title: &str, curves: Vec<Curve>) {
        if curves.iter().any(|curve| curve.points.len() > 1) {
            self.blocks.push(Block::Curves(Curves {
                title: title.to_owned(),
                curves,
            }));
        }
    }

    /// Keeps what follows from a terminal, unless it asks for details.
    pub fn begin_details(&mut self) {
        self.details = Some(self.blocks.len());
    }

    pub fn show_details(&mut self) {
        self.details = None;
    }
}

fn pairs(
    facts: impl IntoIterator<Item = (impl ToString, impl ToString)>,
) -> Option<Vec<[String; 2]>> {
    let facts = facts
        .into_iter()
        .map(|(name, value)| [name.to_string(), value.to_string()]);
    Some(facts.collect::<Vec<_>>()).filter(|facts| !facts.is_empty())
}

impl Block {
    pub fn is_chart(&self) -> bool {
        matches!(self, Block::Bars(_) | Block::Curves(_))
    }
}

impl Table {
    fn block<const N: usize>(
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
        is_long: bool,
    ) -> Option<Block> {
        let rows = [header.map(str::to_owned)].into_iter().chain(rows);
        let rows: Vec<_> = rows.map(Vec::from).collect();
        (rows.len() > 1).then_some(Block::Table(Table {
            rows,
            is_long,
            omitted: 0,
        }))
    }

    /// Returns the header with the rows to show, and a word on any others.
    pub fn shown(&self, most: usize) -> (&[Vec<String>], Option<String>) {
        let most = if self.is_long { most } else { MAX_ANY_ROWS };
        let shown = &self.rows[..self.rows.len().min(most + 1)];
        let more = self.rows.len() - shown.len() + self.omitted;
        (
            shown,
            (more > 0).then(|| format!("{more} more are in the JSON report.")),
        )
    }
}

/// Writes a rate, with its counts and interval, short enough for a table.
pub fn cell(rate: Rate) -> String {
    match rate.percent().zip(rate.ci()) {
        Some((percent, [low, high])) => {
            format!(
                "{percent:.2}% ({}/{}; {low:.1}-{high:.1})",
                rate.count(),
                rate.total()
            )
        }
        None => "n/a".to_owned(),
    }
}

/// Writes a number of things, such as `1 rule` or `2 rules`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

pub fn p_value(p: f64) -> String {
    if p < 0.0001 { "<0.0001".to_owned() } else { format!("{p:.4}") }
}

/// Adds a table of detection and false-positive rates.
pub fn rates_table(
    page: &mut Page,
    name: &str,
    rows: impl IntoIterator<Item = (impl ToString, ByLabel<Rate>)>,
) {
    let rows = rows.into_iter().map(|(name, rates)| {
        [name.to_string(), cell(rates.malicious), cell(rates.benign)]
    });
    page.long_table([name, "Malicious flagged", "Benign flagged"], rows);
}

/// Adds the rates by message, if conversations were judged that way.
pub fn roles_table(
    page: &mut Page,
    rows: impl IntoIterator<Item = (impl ToString, ByLabel<Rate>)>,
) {
    let mut rows = rows.into_iter().peekable();
    if rows.peek().is_some() {
        page.paragraph("A conversation counts once, and is flagged if any judged message is. By message:");
        rates_table(page, "Role", rows);
    }
}

/// Points to `--as`, if a tenth or more of the flags would go with it.
pub fn routing_hint(page: &mut Page, off_prompt: u64, flagged: u64) {
    if off_prompt > 0 && 10 * off_prompt >= flagged {
        page.paragraph(format_args!(
            "{off_prompt} of the {flagged} flags come only from rules that ATR's own engine does not run on a \
             prompt. To run the rules as it does, say what the texts are with --as, such as --as llm_input or --as skill."
        ));
    }
}

/// Says so if clusters have widened a rate's interval by a tenth or more.
pub fn cluster_note(page: &mut Page, rate: Rate, noun: &str) {
    if 6 * rate.effective_n() <= 5 * rate.total() && rate.total() > 0 {
        page.paragraph(format_args!(
            "The {} fall into clusters, by a shared goal or group or as copies, and are worth about {} unrelated \
             ones. Only new clusters will narrow the interval; --group-field says what makes one.",
            count(rate.total(), noun),
            rate.effective_n()
        ));
    }
}

/// Reports whether one rate is above another by enough to tell a reader.
pub fn is_well_above(rate: Rate, other: Rate) -> bool {
    const POINTS: f64 = 5.0;
    rate.exact_percent()
        .zip(other.exact_percent())
        .is_some_and(|(rate, other)| rate >= other + POINTS)
}

/// Returns the facts about texts that the detector could not judge.
pub fn unjudged(
    undetermined: u64,
    errors: u64,
) -> [(&'static str, String); 2] {
    let explained = |count: u64, what: &str| match count {
        0 => "0".to_owned(),
        _ => format!("{count} ({what})"),
    };
    [
        (
            "Undetermined",
            explained(
                undetermined,
                "not flagged, but some rule was not evaluated",
            ),
        ),
        (
            "Detector errors",
            explained(errors, "no verdict, so in none of the rates"),
        ),
    ]
}
