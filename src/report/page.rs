//! A report for people, in no particular format.
//!
//! Every string here is plain text, and may be an attacker's. Each renderer
//! escapes all of them.

use crate::stats::Rate;

#[derive(Clone, Debug, Default)]
pub struct Page {
    pub(super) blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
pub(super) enum Block {
    Heading(String),
    Paragraph(String),
    /// Names with values.
    Facts(Vec<[String; 2]>),
    /// The first row is the header.
    Table(Vec<Vec<String>>),
}

impl Page {
    pub fn heading(&mut self, text: impl ToString) {
        self.blocks.push(Block::Heading(text.to_string()));
    }

    pub fn paragraph(&mut self, text: impl ToString) {
        self.blocks.push(Block::Paragraph(text.to_string()));
    }

    /// Adds facts, if there are any.
    pub fn facts(
        &mut self,
        facts: impl IntoIterator<Item = (impl ToString, impl ToString)>,
    ) {
        let facts = facts
            .into_iter()
            .map(|(name, value)| [name.to_string(), value.to_string()]);
        self.blocks.extend(
            Some(facts.collect::<Vec<_>>())
                .filter(|f| !f.is_empty())
                .map(Block::Facts),
        );
    }

    /// Adds a table, if it has any rows.
    pub fn table<const N: usize>(
        &mut self,
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        let rows: Vec<_> = [header.map(str::to_owned)]
            .into_iter()
            .chain(rows)
            .map(Vec::from)
            .collect();
        self.blocks.extend((rows.len() > 1).then_some(Block::Table(rows)));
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
