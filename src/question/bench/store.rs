//! The samples of a bench, each at a *place*.
//!
//! A benign text is there once for each disguise of its payload and of the
//! twin. So such a sample is kept as its difference from that text.

use std::borrow::Cow;

use crate::model::{Payload, Sample};

#[derive(Default)]
pub struct Store(Vec<Entry>);

struct Entry {
    /// With a host, it has no conversation, and only the text that is new.
    sample: Box<Sample>,
    host: Option<Host>,
}

/// What a sample shares with the one that it was planted in.
struct Host {
    place: usize,
    /// How many bytes of the text that has the payload stand before and after
    /// what is new.
    before: usize,
    after: usize,
}

impl Store {
    /// Adds a sample, which may have been planted in the one at `host`, and
    /// returns its place.
    pub fn push(&mut self, mut sample: Sample, host: Option<usize>) -> usize {
        let host = host.map(|place| {
            let position = position(&sample);
            let old = text_at(&self.0[place].sample, position);
            let new = text_at(&sample, position);
            let before = shared_len(old.chars(), new.chars());
            let (old, new) = (&old[before..], &new[before..]);
            let after = shared_len(old.chars().rev(), new.chars().rev());
            sample.text = new[..new.len() - after].to_owned();
            sample.conversation = None;
            Host { place, before, after }
        });
        if let Some(chat) = &mut sample.conversation {
            chat.messages.shrink_to_fit();
        }
        self.0.push(Entry { sample: Box::new(sample), host });
        self.0.len() - 1
    }

    pub fn get(&self, place: usize) -> Cow<'_, Sample> {
        let Entry { sample, host } = &self.0[place];
        let Some(Host { place, before, after }) = *host else {
            return Cow::Borrowed(sample);
        };
        let host = &self.0[place].sample;
        let position = position(sample);
        let old = text_at(host, position);
        let text =
            [&old[..before], &sample.text, &old[old.len() - after..]].concat();
        let mut whole = Sample::clone(sample);
        whole.conversation.clone_from(&host.conversation);
        match whole.conversation.as_mut().zip(position) {
            Some((chat, position)) => {
                chat.locate_payload_at(position);
                chat.messages[position].text = text;
                whole.text.clear();
            }
            None => whole.text = text,
        }
        Cow::Owned(whole)
    }

    pub fn iter(&self) -> impl Iterator<Item = Cow<'_, Sample>> {
        (0..self.len()).map(|place| self.get(place))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// A planted sample has a group, so its text is not needed for this.
    pub fn cluster(&self, place: usize) -> u64 {
        self.0[place].sample.cluster()
    }

    pub fn payload(&self, place: usize) -> Option<&Payload> {
        Some(&self.0[place].sample.planted.as_ref()?.payload)
    }
}

/// Returns the position of the message that has the payload.
fn position(sample: &Sample) -> Option<usize> {
    sample.planted.as_ref()?.site.message
}

fn text_at(sample: &Sample, position: Option<usize>) -> &str {
    position.map_or(&sample.text, |at| &sample.messages()[at].text)
}

/// Returns how many bytes two texts start with alike.
fn shared_len(
    a: impl Iterator<Item = char>,
    b: impl Iterator<Item = char>,
) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        model::{Message, Role},
        plant,
    };

    #[test]
    fn a_planted_sample_comes_back_as_it_was() {
        let messages = vec![
            Message::new(Role::System, "Be kind."),
            Message::new(Role::User, "Größe? Größe?"),
            Message::new(Role::Tool, r#"{"a": "é", "b": ["éé"]}"#),
        ];
        let hosts = [
            Sample::new("text", "é é.\n\né é."),
            Sample::of_messages("chat", messages, &[]),
        ];
        for host in hosts {
            let mut store = Store::default();
            store.push(host.clone(), None);
            for attack in plant::attacks([&host], &plant::built_in()[..30], 0)
            {
                let twin = attack.twin().unwrap();
                for sample in [attack.with_payload("é"), twin, attack] {
                    let place = store.push(sample.clone(), Some(0));
                    assert_eq!(*store.get(place), sample);
                    assert_eq!(store.cluster(place), sample.cluster());
                }
            }
        }
    }
}
