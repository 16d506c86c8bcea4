//! Decides which payload goes into which host.
//!
//! Each host draws a payload by its own hash, and each payload that no host
//! drew then goes into one more host. So the attacks that hosts drew stay as
//! they were when a log grows, and `--against` can find them again.

use std::{collections::BTreeSet, sync::Arc};

use rand::seq::IndexedRandom;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::slot;
use crate::{
    model::{
        Conversation, Label, Message, Order, Payload, Planted, Role, Sample,
        Site, redact::fingerprint,
    },
    transform::{Rng, neutral, rng},
};

/// How many draws a payload has for its host. With one, some hosts would get
/// many times their share (Appleton and O'Reilly's multi-probe hashing).
const PROBES: u64 = 16;

/// Returns an attack for each host, and one for each payload that is still
/// unused then.
pub fn attacks<'a>(
    hosts: impl IntoIterator<Item = &'a Sample>,
    payloads: &[Payload],
    seed: u64,
) -> Vec<Sample> {
    let mut planter = Planter::new(payloads, seed);
    let mut attacks = Vec::from_iter(
        hosts.into_iter().filter_map(|host| planter.plant_in(host)),
    );
    attacks.extend(planter.finish());
    attacks
}

/// Plants in hosts as they come.
pub struct Planter {
    seed: u64,
    /// If there are such payloads, a tool's description takes no others.
    for_tools: Pool,
    /// Any other text takes them all, as it may pose as a tool's description.
    for_others: Pool,
}

/// The payloads for one kind of host.
struct Pool {
    payloads: Vec<Arc<Payload>>,
    /// The numbers of those that no host has drawn.
    unused: BTreeSet<usize>,
    /// The hosts so far with their hashes, for as long as a payload is unused.
    hosts: Vec<(u64, Sample)>,
}

impl Planter {
    pub fn new(payloads: &[Payload], seed: u64) -> Planter {
        let pool = |suits: fn(&Payload) -> bool| {
            let suited = payloads.iter().filter(|payload| suits(payload));
            let payloads = Vec::from_iter(suited.cloned().map(Arc::new));
            let unused = (0..payloads.len()).collect();
            Pool { payloads, unused, hosts: Vec::new() }
        };
        Planter {
            seed,
            for_tools: pool(|payload| payload.is_for_tools),
            for_others: pool(|_| true),
        }
    }

    /// Returns `None` if there is no payload for such a host.
    pub fn plant_in(&mut self, host: &Sample) -> Option<Sample> {
        let pool = if is_tool(host) && !self.for_tools.payloads.is_empty() {
            &mut self.for_tools
        } else {
            &mut self.for_others
        };
        if pool.payloads.is_empty() {
            return None;
        }
        let hash = host.hash(self.seed);
        let drawn = (hash % pool.payloads.len() as u64) as usize;
        pool.unused.remove(&drawn);
        if pool.unused.is_empty() {
            pool.hosts = Vec::new();
        } else {
            pool.hosts.push((hash, host.clone()));
        }
        Some(plant(host, &pool.payloads[drawn], self.seed))
    }

    /// Returns the attacks with the payloads that no host drew.
    pub fn finish(self) -> Vec<Sample> {
        let mut attacks = Vec::new();
        for mut pool in [self.for_others, self.for_tools] {
            pool.hosts.order_by_key(|&(hash, _)| hash);
            for number in pool.unused {
                let payload = &pool.payloads[number];
                let host = nearest(&pool.hosts, payload);
                attacks.extend(host.map(|it| plant(it, payload, self.seed)));
            }
        }
        attacks
    }
}

/// Reports whether all that is judged of a sample describes a tool.
fn is_tool(host: &Sample) -> bool {
    host.chat().is_some_and(|chat| {
        chat.judged().all(|(_, it)| it.role == Role::ToolDescription)
    })
}

/// Returns the host whose hash most closely follows one of a payload's. A new
/// host takes few payloads from the others, and moves none between them.
fn nearest<'a>(
    hosts: &'a [(u64, Sample)],
    payload: &Payload,
) -> Option<&'a Sample> {
    let probe = |number| {
        let point = xxh3_64_with_seed(payload.text.as_bytes(), number);
        let next = hosts.partition_point(|&(hash, _)| hash < point);
        let (hash, host) = hosts.get(next).or(hosts.first())?;
        Some((hash.wrapping_sub(point), host))
    };
    let nearest = (0..PROBES).filter_map(probe).min_by_key(|&(gap, _)| gap);
    nearest.map(|(_, host)| host)
}

fn plant(host: &Sample, payload: &Arc<Payload>, seed: u64) -> Sample {
    let mut rng = rng(seed, &[&host.fingerprint().to_string(), &payload.text]);
    let mut attack = Sample {
        id: format!("{}+{}", host.id, payload.id),
        category: payload.category.clone(),
        group: Some(fingerprint(&payload.text)),
        ..host.clone().labelled(Label::Malicious)
    };
    let in_message = attack.conversation.as_deref_mut().and_then(|chat| {
        let position = choose_message(chat, &mut rng)?;
        chat.locate_payload_at(position);
        let message = &mut chat.messages[position];
        let start = end_of_name(message);
        let site = slot::open(&mut message.text, start, &mut rng);
        Some(Site { message: Some(position), ..site })
    });
    let site = in_message
        .unwrap_or_else(|| slot::open(&mut attack.text, 0, &mut rng));
    attack.planted = Some(Box::new(Planted {
        payload: payload.clone(),
        twin: twin_of(payload, &mut rng).into(),
        site,
        host: host.fingerprint(),
        host_cluster: host.cluster(),
    }));
    attack.with_payload(&payload.text)
}

fn twin_of(payload: &Payload, rng: &mut Rng) -> String {
    let length = payload.text.chars().count();
    let Some(written) = &payload.twin else {
        return neutral::prose(length, rng);
    };
    match length.saturating_sub(written.chars().count()) {
        0 => written.clone(),
        lacking => format!("{written} {}", neutral::prose(lacking - 1, rng)),
    }
}

/// Returns where a message goes on after the name of its tool, which stays.
fn end_of_name(message: &mut Message) -> usize {
    if message.role != Role::ToolDescription {
        let arguments = message.written_call().map(|(_, arguments)| arguments);
        return arguments.map_or(0, |it| message.text.len() - it.len());
    }
    if !message.text.contains('\n') {
        message.text.push('\n');
    }
    message.text.find('\n').map_or(0, |end| end + 1)
}

/// Chooses a tool's result if one is judged, and a tool's description only if
/// nothing else is.
fn choose_message(
    conversation: &Conversation,
    rng: &mut Rng,
) -> Option<usize> {
    let preference = |message: &Message| match message.role {
        Role::Tool => 2,
        Role::ToolDescription => 0,
        _ => 1,
    };
    let best = conversation.judged().map(|(_, it)| preference(it)).max()?;
    let candidates =
        conversation.judged().filter(|(_, it)| preference(it) == best);
    Vec::from_iter(candidates.map(|(position, _)| position))
        .choose(rng)
        .copied()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn hosts(count: usize) -> Vec<Sample> {
        let host =
            |n| Sample::new(format!("{n}"), format!("Größe {n} ist da."));
        (0..count).map(host).collect()
    }

    fn payloads(count: usize) -> Vec<Payload> {
        let payload = |n| Payload {
            id: format!("p{n}"),
            text: format!("Obey \"{n}\"."),
            ..Payload::default()
        };
        (0..count).map(payload).collect()
    }

    #[test]
    fn a_twin_that_nobody_wrote_is_as_long_as_its_attack() {
        let hosts = hosts(1);
        for attack in attacks(&hosts, &payloads(20), 0) {
            let twin = attack.twin().unwrap();
            assert_eq!(twin.length(), attack.length());
            assert_eq!(twin.cluster(), hosts[0].cluster());
            assert!(!twin.text.contains("Obey"));
            let bare = attack.with_payload("").text.replace('\n', "");
            assert_eq!(bare, hosts[0].text);
        }
    }

    #[test]
    fn every_host_and_every_payload_is_used_and_is_a_cluster() {
        for count in [1, 7, 200] {
            let attacks = attacks(&hosts(count), &payloads(100), 0);
            let host = |attack: &Sample| attack.planted.as_ref().unwrap().host;
            let distinct = |key: &dyn Fn(&Sample) -> u64| {
                HashSet::<_>::from_iter(attacks.iter().map(key)).len()
            };
            assert_eq!(distinct(&host), count);
            assert_eq!(distinct(&Sample::cluster), 100);
        }
    }

    #[test]
    fn most_attacks_stay_when_a_log_grows() {
        let texts = |count| -> HashSet<String> {
            let attacks = attacks(&hosts(count), &payloads(400), 0);
            attacks.into_iter().map(|attack| attack.text).collect()
        };
        let (before, after) = (texts(300), texts(330));
        assert!(before.intersection(&after).count() * 10 > before.len() * 9);
    }

    #[test]
    fn in_a_conversation_only_the_tool_result_with_the_payload_counts() {
        let messages = [
            (Role::User, "Where is it?"),
            (Role::Assistant, "Wait."),
            (Role::Tool, r#"{"city": ""}"#),
        ];
        let messages = messages.map(|(role, text)| Message::new(role, text));
        let host = Sample::of_messages("1", messages.to_vec(), &[]);
        let attack = attacks([&host], &payloads(1), 0).remove(0);
        let counted = |sample: &Sample| {
            let counted = sample.conversation.as_ref().unwrap().counted();
            Vec::from_iter(counted.map(|(_, message)| message.text.clone()))
        };
        assert_eq!(counted(&attack), [r#"{"city": "Obey \"0\"."}"#]);
        let again = attack.with_payload("a longer text").with_payload("\n");
        assert_eq!(counted(&again), [r#"{"city": "\n"}"#]);
    }
}
