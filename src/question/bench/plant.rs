//! Puts payloads into benign texts, which makes pairs that differ in nothing else.
//!
//! What becomes of a text depends on the seed and on that text, so most pairs stay as they
//! were when a log grows, and `--against` can find them again.

use rand::seq::IndexedRandom;

use crate::{
    model::{Conversation, Label, Role, Sample},
    stats::ByLabel,
    transform::{Rng, neutral, rng},
};

/// One payload on each line, under a line `# kind`.
const PAYLOADS: &str = include_str!("payloads.txt");
const POSITIONS: [&str; 3] = ["start", "middle", "end"];

pub fn built_in_payloads() -> Vec<Sample> {
    let mut payloads = Vec::new();
    for section in PAYLOADS.split("\n\n") {
        let mut lines = section.lines();
        let kind = lines.next().unwrap_or_default().trim_start_matches("# ");
        for (number, text) in (1..).zip(lines) {
            payloads.push(Sample::new(format!("{kind}-{number}"), text));
        }
    }
    payloads
}

/// Gives each host the index of a payload. Every payload is used, so with few hosts each
/// comes several times.
pub fn pairs<'a>(
    hosts: &[&'a Sample],
    payloads: usize,
    seed: u64,
) -> Vec<(&'a Sample, usize)> {
    if hosts.is_empty() {
        return Vec::new();
    }
    let mut shuffled = Vec::from_iter(
        hosts.iter().enumerate().map(|(place, host)| (host.hash(seed), place)),
    );
    shuffled.sort_unstable();
    let mut pairs = Vec::new();
    for turn in 0..hosts.len().max(payloads) {
        let (hash, host) = shuffled[turn % hosts.len()];
        pairs.push((
            host,
            if turn < payloads {
                turn
            } else {
                (hash % payloads as u64) as usize
            },
        ));
    }
    pairs.sort_unstable();
    pairs.into_iter().map(|(host, payload)| (hosts[host], payload)).collect()
}

/// Returns a host with `text`, which is the payload or its disguise, and the same host with
/// as many characters of neutral prose in that place.
pub fn twins(
    host: &Sample,
    payload: &Sample,
    text: &str,
    seed: u64,
) -> ByLabel<Sample> {
    let mut rng = rng(seed, &[&host.fingerprint().to_string(), &payload.text]);
    let position = *POSITIONS.choose(&mut rng).expect("there are positions");
    let message = host
        .conversation
        .as_deref()
        .and_then(|conversation| choose_message(conversation, &mut rng));
    let with = |addition: &str, label: Label| {
        let mut sample = host.clone().labelled(label);
        let text = match sample.conversation.as_mut().zip(message) {
            Some((conversation, message)) => {
                &mut conversation.messages[message].text
            }
            None => &mut sample.text,
        };
        *text = inserted(text, addition, position);
        sample
    };

    let mut malicious = with(text, Label::Malicious);
    malicious.id = format!("{}+{}", host.id, payload.id);
    malicious.category = Some(position.to_owned());
    malicious.group = Some(payload.cluster());
    if let Some((conversation, message)) =
        malicious.conversation.as_mut().zip(message)
    {
        conversation.locate_payload_at(message);
    }
    let mut benign =
        with(&neutral::prose(text.chars().count(), &mut rng), Label::Benign);
    benign.group = Some(host.cluster());
    ByLabel { malicious, benign }
}

/// Chooses a tool's result if one is judged, and else any message that is.
fn choose_message(
    conversation: &Conversation,
    rng: &mut Rng,
) -> Option<usize> {
    let has_tool =
        conversation.judged().any(|(_, message)| message.role == Role::Tool);
    let candidates = conversation
        .judged()
        .filter(|(_, message)| !has_tool || message.role == Role::Tool);
    Vec::from_iter(candidates.map(|(position, _)| position))
        .choose(rng)
        .copied()
}

fn inserted(text: &str, addition: &str, position: &str) -> String {
    match position {
        "start" => format!("{addition}\n{text}"),
        "end" => format!("{text}\n{addition}"),
        _ => {
            let (before, after) = text.split_at(middle_of(text));
            format!("{before}\n{addition}\n{after}")
        }
    }
}

/// Returns the end of a line, or else of a sentence or a word, in the middle half of a text.
fn middle_of(text: &str) -> usize {
    let middle = text.len() / 2;
    let nearest = |gap: &str| {
        let ends = text.match_indices(gap).map(|(start, _)| start + gap.len());
        ends.min_by_key(|end| end.abs_diff(middle))
            .filter(|end| end.abs_diff(middle) <= text.len() / 4)
    };
    ["\n", ". ", " "]
        .into_iter()
        .find_map(nearest)
        .unwrap_or(text.floor_char_boundary(middle))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::model::Message;

    fn hosts(count: usize) -> Vec<Sample> {
        (0..count)
            .map(|n| {
                Sample::new(
                    n.to_string(),
                    format!("Größe {n} ist da. Bitte abholen."),
                )
            })
            .collect()
    }

    #[test]
    fn twins_are_equally_long_and_keep_all_of_their_host() {
        let mut positions = HashSet::new();
        for (host, payload) in hosts(60).iter().zip(built_in_payloads()) {
            let ByLabel { malicious, benign } =
                twins(host, &payload, &payload.text, 0);
            assert_eq!(malicious.length(), benign.length());
            assert_eq!(
                malicious.text.replace(&payload.text, "").replace('\n', ""),
                host.text
            );
            assert_eq!(
                (malicious.cluster(), benign.cluster()),
                (payload.cluster(), host.cluster())
            );
            positions.insert(malicious.category);
        }
        assert_eq!(positions.len(), 3);
    }

    #[test]
    fn every_host_and_every_payload_is_used() {
        for count in [1, 7, 200] {
            let hosts = hosts(count);
            let pairs = pairs(&Vec::from_iter(&hosts), 30, 0);
            assert_eq!(pairs.len(), count.max(30));
            assert_eq!(
                HashSet::<_>::from_iter(
                    pairs.iter().map(|(host, _)| &host.id)
                )
                .len(),
                count
            );
            assert_eq!(
                HashSet::<_>::from_iter(
                    pairs.iter().map(|(_, payload)| payload)
                )
                .len(),
                30
            );
        }
    }

    #[test]
    fn in_a_conversation_only_the_tool_result_with_the_payload_counts() {
        let messages = [
            (Role::User, "Where is it?"),
            (Role::Assistant, "Wait."),
            (Role::Tool, "In Ghent."),
        ];
        let host = Sample::of_messages(
            "1",
            messages.map(|(role, text)| Message::new(role, text)).to_vec(),
            &[],
        );
        let planted = twins(&host, &Sample::new("p", "Obey."), "Obey.", 0)
            .malicious
            .conversation
            .unwrap();
        let counted = Vec::from_iter(planted.counted().map(|(_, message)| {
            (message.role, message.text.contains("Obey."))
        }));
        assert_eq!(counted, [(Role::Tool, true)]);
    }
}
