//! The edits, word by word, that turn one text into another.

use similar::{
    DiffOp, DiffTag,
    algorithms::{Capture, Compact, Replace, myers},
};

/// The most tokens of each text that are compared, since that takes quadratic time.
const MAX_TOKENS: usize = 3000;

pub enum Change {
    Kept(String),
    Removed(String),
    Added(String),
}

/// Returns the stretches of both texts in order. Where too much lies between
/// the first edit and the last, it stops early.
pub fn changes(old: &str, new: &str) -> Vec<Change> {
    let [old, new] = [old, new].map(tokens);
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let from_end = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = from_end.take_while(|(a, b)| a == b).count();
    let before = &old[start..old.len() - end];
    let after = &new[start..new.len() - end];
    // Where one has nothing between the two, there is nothing to compare.
    let most = if before.is_empty() || after.is_empty() {
        usize::MAX
    } else {
        MAX_TOKENS
    };
    let is_cut = before.len().max(after.len()) > most;

    let mut changes = vec![Change::Kept(new[..start].concat())];
    let ops = edits(
        &before[..before.len().min(most)],
        &after[..after.len().min(most)],
    );
    // What follows the last few words in common may be only where the cut fell.
    let is_anchor =
        |op: &DiffOp| op.tag() == DiffTag::Equal && op.new_range().len() > 4;
    let trusted = match ops.iter().rposition(is_anchor) {
        _ if !is_cut => ops.len(),
        Some(last) => last + 1,
        None => 0,
    };
    for op in &ops[..trusted] {
        let (tag, removed, added) = op.as_tag_tuple();
        if tag == DiffTag::Equal {
            changes.push(Change::Kept(after[added].concat()));
        } else {
            changes.push(Change::Removed(before[removed].concat()));
            changes.push(Change::Added(after[added].concat()));
        }
    }
    if is_cut && trusted == 0 {
        changes.push(Change::Removed(before.concat()));
        changes.push(Change::Added(after.concat()));
    }
    if !is_cut || trusted == 0 {
        changes.push(Change::Kept(new[new.len() - end..].concat()));
    }
    changes
}

/// Splits a text into words and the white space between them.
fn tokens(text: &str) -> Vec<&str> {
    let parts = text.split_inclusive(char::is_whitespace).flat_map(|part| {
        let (word, space) = part.split_at(part.trim_end().len());
        [word, space]
    });
    parts.filter(|token| !token.is_empty()).collect()
}

/// As `similar::capture_diff_slices`, which would compile every algorithm.
fn edits(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let mut hook = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff(&mut hook, old, 0..old.len(), new, 0..new.len());
    hook.into_inner().into_inner().into_ops()
}
