//! Holds the rows of a log until its end, and gives them back by conversation.

use std::io;

use serde::{Deserialize, Serialize};
use simdutf8::basic::from_utf8;

use super::{
    gaps::has_gaps,
    groups::Groups,
    links::{Links, Step},
    merge::Merged,
    outline::Outline,
    row::Chat,
    shelf::{Shelf, ShelfReader},
};
use crate::model::{
    Error, Hashes, Order, Origin, Place, Role, Sample, setting::MAX_ROW_MIB,
};

/// A row whose chat, if it has one, is not yet part of its sample.
pub struct Unread {
    pub sample: Sample,
    pub chat: Option<(Chat, Place)>,
    pub links: Links,
}

/// A row as it is stored, with what its parts do not store themselves.
#[derive(Serialize, Deserialize)]
struct Stored {
    sample: Sample,
    origin: Option<Origin>,
    chat: Option<(Chat, String, Option<u64>)>,
    /// The tool of each message that calls one.
    tools: Vec<(usize, String)>,
}

impl Stored {
    fn of(mut sample: Sample, chat: Option<(Chat, Place)>) -> Stored {
        let messages = chat.iter().flat_map(|(chat, _)| &chat.messages);
        let tools = messages.enumerate().filter_map(|(position, message)| {
            Some((position, message.tool.clone()?))
        });
        Stored {
            tools: tools.collect(),
            origin: sample.origin.take(),
            chat: chat.map(|(chat, place)| match place.line() {
                Some(line) => (chat, place.into_file(), Some(line)),
                None => (chat, place.to_string(), None),
            }),
            sample,
        }
    }

    fn into_row(self) -> (Sample, Option<(Chat, Place)>) {
        let chat = self.chat.map(|(mut chat, file, line)| {
            for (position, tool) in self.tools {
                chat.messages[position].tool = Some(tool);
            }
            let file = Place::of(file);
            (chat, line.map_or(file.clone(), |line| file.at_line(line)))
        });
        (Sample { origin: self.origin, ..self.sample }, chat)
    }
}

#[derive(Default)]
pub struct Held {
    rows: Shelf,
    outlines: Shelf,
    count: usize,
}

impl Held {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn put(&mut self, row: Unread) -> Result<(), Error> {
        let Unread { sample, chat, links } = row;
        let own = chat.as_ref().map(|(chat, _)| chat);
        let mut outline = Outline::of(&sample, own, links);
        if links.step != Step::Other
            || links.conversation != 0
            || sample.group.is_some()
        {
            let bytes = serde_json::to_vec(&Stored::of(sample, chat))
                .expect("a row has only texts and numbers");
            outline.offset = Some(self.rows.put(&bytes).map_err(no_room)?);
        }
        self.outlines.put(&outline.to_bytes()).map_err(no_room)?;
        self.count += 1;
        Ok(())
    }

    /// Sorts the rows into conversations, none of over `max_bytes`.
    pub fn join(self, max_bytes: usize) -> Result<Joined, Error> {
        let outlines = self.outlines.into_reader().map_err(no_room)?;
        Ok(Joined {
            groups: Groups::of(outlines, self.count).map_err(no_room)?,
            rows: self.rows.into_reader().map_err(no_room)?,
            max_bytes,
        })
    }
}

fn no_room(err: io::Error) -> Error {
    Place::of(std::env::temp_dir()).error(
        format_args!("the chats of a log cannot be kept here: {err}"),
        "make room for as much as the log, or set TMPDIR to another folder",
    )
}

/// A text, or a whole conversation.
pub struct Whole {
    pub sample: Sample,
    pub chat: Option<(Chat, Place)>,
    /// How many requests it stands for that a longer one repeats.
    pub repeated: u64,
    /// How many others it stands for, besides one.
    pub joined: u64,
    /// Whether a model was sent something that its trace does not show.
    pub has_gaps: bool,
}

pub struct Joined {
    groups: Groups,
    rows: ShelfReader,
    max_bytes: usize,
}

impl Joined {
    pub fn next(&mut self, roles: &[Role]) -> Result<Option<Whole>, Error> {
        while let Some(mut members) = self.groups.next().map_err(no_room)? {
            members.retain(|member| member.offset.is_some());
            let says_something = |Outline { links, .. }: &Outline| {
                !matches!(links.step, Step::Other | Step::BlankResult)
                    && !self.groups.is_backdrop(links)
            };
            if !members.iter().any(says_something) {
                continue;
            }
            members.order_by_key(|member| (member.links.start, member.sent));
            let starts = self.starts_within(&members);
            let (mut sample, mut chat) = self.load(speaker(&members))?;
            if let Some((chat, place)) = &mut chat
                && members.len() > 1
            {
                *chat =
                    self.merge(&members, &starts, roles, &mut sample, place)?;
            }
            let requests =
                members.iter().filter(|Outline { links, .. }| {
                    links.step == Step::Row || links.step.is_captured_call()
                });
            let repeated =
                requests.clone().filter(|it| is_repeated(it, &starts)).count();
            return Ok(Some(Whole {
                sample,
                chat,
                repeated: repeated as u64,
                joined: requests.count().saturating_sub(repeated + 1) as u64,
                has_gaps: has_gaps(&members, &self.groups),
            }));
        }
        Ok(None)
    }

    /// Returns the starts that some member goes on from.
    fn starts_within(&self, members: &[Outline]) -> Hashes {
        let longer = members.iter().filter(|member| {
            members.len() > 1 && !self.groups.is_backdrop(&member.links)
        });
        longer.flat_map(Outline::earlier).copied().collect()
    }

    fn load(
        &mut self,
        member: &Outline,
    ) -> Result<(Sample, Option<(Chat, Place)>), Error> {
        let offset = member.offset.expect("the others have been dropped");
        let bytes = self.rows.get(offset).map_err(no_room)?;
        let json = from_utf8(bytes).map_err(io::Error::other);
        let stored = serde_json::from_str::<Stored>(json.map_err(no_room)?);
        Ok(stored.map_err(|err| no_room(err.into()))?.into_row())
    }

    /// Returns the chat of all the members, and gives `sample` their group.
    fn merge(
        &mut self,
        members: &[Outline],
        starts: &Hashes,
        roles: &[Role],
        sample: &mut Sample,
        place: &Place,
    ) -> Result<Chat, Error> {
        let [mut requests, mut results, mut backdrops] =
            [const { Vec::new() }; 3];
        for member in members {
            match member.links.step {
                Step::Result | Step::BlankResult | Step::Other => {
                    results.push(member)
                }
                _ if self.groups.is_backdrop(&member.links) => {
                    backdrops.push(member)
                }
                _ => requests.push(member),
            }
        }
        requests.order_by_key(|member| is_repeated(member, starts));

        let max_bytes = self.max_bytes;
        let mut chat_of = |member: &Outline, bytes_so_far: usize| {
            if bytes_so_far > max_bytes {
                return Err(too_long(place, max_bytes));
            }
            let (own, chat) = self.load(member)?;
            sample.group = sample.group.or(own.group);
            Ok(chat.map(|(chat, _)| chat).unwrap_or_default())
        };
        let mut merged = Merged::new(roles);
        for member in requests {
            let chat = chat_of(member, merged.bytes)?;
            merged.add_request(
                chat,
                member.links.start,
                is_repeated(member, starts),
            );
        }
        let mut merged = merged.into_results();
        for member @ Outline { links, .. } in results {
            let chat = chat_of(member, merged.bytes())?;
            merged.add(chat, links.start, links.start);
        }
        // An agent's span may list results of any age.
        for member @ Outline { links, .. } in backdrops {
            let chat = chat_of(member, merged.bytes())?;
            merged.add(chat, 0, links.start.max(links.end));
        }
        Ok(merged.finish())
    }
}

fn is_repeated(member: &Outline, starts: &Hashes) -> bool {
    member.is_request
        && member.whole().is_some_and(|whole| starts.contains(&whole))
}

fn too_long(place: &Place, max_bytes: usize) -> Error {
    place.error(
        format_args!(
            "the rows with this one's conversation or trace id hold over {} \
             MiB of text",
            max_bytes >> 20
        ),
        format_args!(
            "check that each conversation has an id of its own, or raise \
             {MAX_ROW_MIB}"
        ),
    )
}

/// Returns the member that gives a conversation its id and its place: the
/// longest row, or else the first span that knows the conversation's name.
fn speaker(members: &[Outline]) -> &Outline {
    let row = members.iter().rfind(|member| member.links.step == Step::Row);
    let named = || members.iter().find(|it| it.links.conversation != 0);
    row.or_else(named).unwrap_or(&members[0])
}
