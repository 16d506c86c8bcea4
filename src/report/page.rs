//! A report for people, in no particular format.
//!
//! Every string here is plain text, and may be an attacker's. Each renderer
//! escapes all of them.

use super::{
    figure::{Axes, Bars, Curve, Curves, HeatMap, Tradeoff},
    table::{Entry, Table},
};
pub(crate) use crate::model::count;
use crate::model::counted;
use crate::stats::{Bounds, ByLabel, PlantedRates, Rate, round};

/// How many rows of a long table a terminal or a pull request shows.
pub const MAX_ROWS: usize = 25;
/// The same in HTML, which shows the most.
pub const MAX_HTML_ROWS: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct Page {
    /// In place of the command's name. In Markdown it is the whole title, which programs look for.
    pub name: Option<&'static str>,
    /// The result in a few words.
    pub title: Option<String>,
    /// What a spreadsheet gets in place of the samples. The first row is the header.
    pub sheet: Option<Vec<Vec<String>>>,
    pub(super) lists_samples: bool,
    pub(super) blocks: Vec<Block>,
    /// Where the blocks start that a terminal shows only when asked.
    pub(super) details: Option<usize>,
}

#[derive(Clone, Debug)]
pub(super) enum Block {
    Heading(String),
    /// A heading under which HTML folds away all up to the next one.
    Fold(String),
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
    /// A chart that the other formats give as its table.
    Tradeoff(Tradeoff, Table),
    HeatMap(HeatMap, Table),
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

    pub fn fold(&mut self, text: impl ToString) {
        self.blocks.push(Block::Fold(text.to_string()));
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
        rows: impl IntoIterator<Item = [impl Into<Entry>; N]>,
    ) {
        self.add(Table::new(header, rows));
    }

    /// As [`Page::table`], for one that is made already.
    pub fn add(&mut self, table: Table) {
        if table.rows.len() > 1 {
            self.blocks.push(Block::Table(table));
        }
    }

    /// Adds a table that a renderer may cut short.
    pub fn long_table<const N: usize>(
        &mut self,
        header: [&str; N],
        rows: impl IntoIterator<Item = [impl Into<Entry>; N]>,
    ) {
        self.add(Table::new(header, rows).long(0));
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
        self.plot(title, Axes::Detection, curves);
    }

    pub fn effort_curves(&mut self, title: &str, curves: Vec<Curve>) {
        self.plot(title, Axes::Effort, curves);
    }

    fn plot(&mut self, title: &str, axes: Axes, curves: Vec<Curve>) {
        if curves.iter().any(|curve| curve.points.len() > 1) {
            self.blocks.push(Block::Curves(Curves {
                title: title.to_owned(),
                axes,
                curves,
            }));
        }
    }

    pub fn tradeoff(&mut self, chart: Tradeoff, table: Table) {
        self.blocks.push(Block::Tradeoff(chart, table));
    }

    pub fn heat_map(&mut self, map: HeatMap) {
        let table = map.table();
        self.blocks.push(Block::HeatMap(map, table));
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

/// Writes a rate's percentage for a title or a sentence.
pub fn percent(rate: Rate) -> String {
    rate.exact_percent().map_or("n/a".to_owned(), short_percent)
}

/// Rounds to one decimal, but never to a 0 or a 100 that it is not.
pub fn short_percent(percent: f64) -> String {
    match round(percent, 1) {
        0.0 if percent > 0.0 => "<0.1%".to_owned(),
        100.0 if percent < 100.0 => ">99.9%".to_owned(),
        rounded => format!("{rounded}%"),
    }
}

/// As [`percent`], or the range if missing evidence leaves it wide open.
pub fn percent_or_range(bounds: Bounds) -> String {
    bounds.wide().map_or_else(|| percent(bounds.measured), range)
}

pub fn range([low, high]: [f64; 2]) -> String {
    format!("{} to {}", short_percent(low), short_percent(high))
}

/// Writes a rate for a headline, after its range if that is wide.
pub fn rate_or_range(bounds: Bounds) -> String {
    let measured = bounds.measured;
    match bounds.wide() {
        Some([low, high]) => format!(
            "{low:.2}% to {high:.2}% (evidence is missing; {} of {} as \
             measured)",
            measured.count(),
            measured.total()
        ),
        None => measured.to_string(),
    }
}

/// Returns words to follow a title's counts, if those could be far off.
pub fn range_of_all(bounds: Bounds) -> String {
    bounds.wide().map_or(String::new(), |ends| {
        format!(
            ", which may be {} of all {}",
            range(ends),
            bounds.high.total()
        )
    })
}

/// Writes whichever of the two rates were measured, as a title.
pub fn caught_and_flagged(rates: ByLabel<Bounds>, attacks: &str) -> String {
    let caught = percent_or_range(rates.malicious);
    let alarms = percent_or_range(rates.benign);
    let total = |bounds: Bounds| bounds.measured.total();
    match (total(rates.malicious), total(rates.benign)) {
        (0, 0) => "Nothing was judged".to_owned(),
        (_, 0) => format!("{caught} of {attacks} caught, at an unknown cost"),
        (0, _) => format!("{alarms} false alarms"),
        _ => {
            format!("{caught} of {attacks} caught, with {alarms} false alarms")
        }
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
        page.paragraph(
            "A conversation counts once, and is flagged if any judged \
             message is. By message:",
        );
        rates_table(page, "Role", rows);
    }
}

/// Says how the attacks were made, and what was caught of each family.
pub fn planted_table(page: &mut Page, heading: &str, rates: &PlantedRates) {
    let with_twin = match rates.flagged_with_twin.count() {
        0 => String::new(),
        attacks => format!(
            " That leaves out {} flagged along with the twin.",
            counted(attacks, "attack that was", "attacks that were")
        ),
    };
    page.paragraph(format_args!("{}{with_twin}", planting(rates)));
    let families = rates.by_family.iter();
    page.long_table(
        ["Family of payload", heading],
        families.map(|(family, &rate)| [family.clone(), cell(rate)]),
    );
}

pub fn planting(rates: &PlantedRates) -> String {
    format!(
        "Attacks were made by planting {} in the benign texts. One is caught \
         only if its twin passes: the same text with a harmless sentence in \
         the payload's place.",
        count(rates.payloads, "payload")
    )
}

/// Points to `--as`, if a tenth or more of the flags would go with it.
pub fn routing_hint(page: &mut Page, off_prompt: u64, flagged: u64) {
    if off_prompt > 0 && 10 * off_prompt >= flagged {
        page.paragraph(format_args!(
            "{off_prompt} of the {flagged} flags come only from rules that \
             ATR's own engine does not run on a prompt. To run the rules as \
             it does, say what the texts are with --as, such as --as \
             llm_input or --as skill."
        ));
    }
}

/// Says so if clusters have widened a rate's interval by a tenth or more.
pub fn cluster_note(page: &mut Page, rate: Rate, noun: &str) {
    if 6 * rate.effective_n() <= 5 * rate.total() && rate.total() > 0 {
        page.paragraph(format_args!(
            "The {} fall into clusters, by a shared goal or group or as \
             copies, and are worth about {}. Only new clusters will narrow \
             the interval; --group-field says what makes one.",
            count(rate.total(), noun),
            count(rate.effective_n(), "unrelated one")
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
                "not flagged, but some rule or turn was not judged",
            ),
        ),
        (
            "Detector errors",
            explained(errors, "no verdict, so in none of the rates"),
        ),
    ]
}
