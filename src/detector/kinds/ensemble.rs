//! Several detectors that decide together: `kind = "ensemble"`.
//!
//! Members are asked in order, each only about the texts that are still open. One that
//! fails or is undetermined casts no vote, so the others decide or nobody does. One
//! that does not look at a message's role is left out of the vote on it.
//! All vote on the text as it came, whatever another makes of it.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock},
};

use serde::{Deserialize, Serialize};
use serde_json::json;
use toml::Table;

use crate::{
    detector::{
        backend::Backend,
        cache::Cache,
        kind::{Kind, Member, ReadMember},
        query::{Query, Scope},
        remote_keys::RemoteKeys,
        reply::Reply,
        target::{Target, TargetSettings},
        writing::{Tuning, to_table},
    },
    input::SettingsTable,
    model::{
        Answer, DetectError, Detector, Error, Given, Identity, Role, Warning,
        lock, setting::DETECTOR,
    },
    remote::failure::{Failure, FailureKind},
    stats::entry,
};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Rule {
    Any,
    All,
    /// More than half.
    Majority,
}

struct EnsembleKeys {
    rule: Rule,
    members: Vec<Box<dyn Member>>,
}

#[derive(Serialize)]
struct WrittenKeys {
    rule: Rule,
    members: Vec<Table>,
}

struct Ensemble {
    rule: Rule,
    members: Vec<Target>,
    counts: Mutex<BTreeMap<String, u64>>,
    fatal: OnceLock<DetectError>,
}

/// What the members have said so far about one text.
#[derive(Default)]
struct Votes {
    /// How many members look at it.
    voters: usize,
    flags: usize,
    passes: usize,
    /// The findings, and the rules that were not evaluated.
    evidence: Reply,
    error: Option<String>,
    /// The first rewrite.
    rewrite: Option<String>,
    /// The numbers of the later members that rewrote it too.
    rewriters: Vec<usize>,
    /// Whether a member did not pass it, and offered nothing in its place.
    has_objection: bool,
}

pub fn read(
    mut table: SettingsTable,
    read_member: ReadMember,
) -> Result<Box<dyn Kind>, Error> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Rest {
        rule: Rule,
    }

    let place = table.place_of("members");
    let members = table.take_list("members").unwrap_or_default();
    let Rest { rule } = table.rest()?;
    if members.is_empty() {
        return Err(place.error(
            "the ensemble has no list of members",
            format_args!("list some, each as for {DETECTOR} or as a table"),
        ));
    }
    Ok(Box::new(EnsembleKeys {
        rule,
        members: members
            .into_iter()
            .map(read_member)
            .collect::<Result<_, _>>()?,
    }))
}

impl Kind for EnsembleKeys {
    fn open(&self, _: &RemoteKeys) -> Result<Target, Error> {
        let members = self
            .members
            .iter()
            .map(|member| member.open())
            .collect::<Result<Vec<_>, _>>()?;
        let wholes = members
            .iter()
            .filter(|member| member.scope() == Scope::Conversation)
            .count();
        if wholes > 0 && wholes < members.len() {
            return Err(Error::settings(
                "some members judge whole conversations, and others messages",
                "give them all the same scope",
            ));
        }
        // Each member keeps to its own concurrency.
        let concurrency = members
            .iter()
            .filter_map(Detector::concurrency)
            .max()
            .filter(|&most| most > 1);
        let settings =
            TargetSettings { concurrency, ..TargetSettings::default() };
        Ok(Target::new(Ensemble::of(self.rule, members), settings))
    }

    /// An ensemble is never tuned, so its members are written as they are.
    fn to_table(
        &self,
        folder: &Path,
        tuning: &Tuning,
    ) -> Result<Table, Error> {
        let members =
            self.members.iter().map(|it| it.to_table(folder, tuning));
        let members = members.collect::<Result<Vec<_>, _>>()?;
        to_table(&WrittenKeys { rule: self.rule, members })
    }

    fn sources(&self) -> Vec<PathBuf> {
        self.members.iter().flat_map(|member| member.sources()).collect()
    }

    fn start_in(&mut self, folder: &Path) {
        self.members.iter_mut().for_each(|member| member.start_in(folder));
    }
}

impl Ensemble {
    fn of(rule: Rule, members: Vec<Target>) -> Arc<dyn Backend> {
        Arc::new(Ensemble {
            rule,
            members,
            counts: Mutex::default(),
            fatal: OnceLock::new(),
        })
    }

    /// Returns the flag, once no other member could change it.
    fn decision(&self, votes: &Votes) -> Option<bool> {
        let members = votes.voters;
        if members == 0 {
            return Some(false);
        }
        let needed = match self.rule {
            Rule::Any => 1,
            Rule::All => members,
            Rule::Majority => members / 2 + 1,
        };
        if votes.flags >= needed {
            Some(true)
        } else {
            (votes.passes > members - needed).then_some(false)
        }
    }

    /// Reports whether another member could change what becomes of a text. If
    /// a flagged one is to pass in a rewrite, any of them may yet block it.
    fn is_open(&self, votes: &Votes) -> bool {
        self.decision(votes).is_none_or(|is_flagged| {
            is_flagged && votes.rewrite.is_some() && !votes.has_objection
        })
    }

    fn count(&self, name: &str, count: usize) {
        *entry(&mut lock(&self.counts), name) += count as u64;
    }

    /// Passes the first rewrite through each later member that rewrites, so
    /// that none undoes another's work.
    fn rewrite(
        &self,
        query: Query,
        votes: &Votes,
    ) -> Result<Option<String>, Failure> {
        // One member's rewrite must not lift the block of another.
        let is_blocked =
            votes.has_objection && self.decision(votes) == Some(true);
        let Some(mut text) = votes.rewrite.clone().filter(|_| !is_blocked)
        else {
            return Ok(None);
        };
        for &number in &votes.rewriters {
            let member = &self.members[number - 1];
            let again = query.with_text(&text);
            let answer = member.answer(&[asked_of(member, again.get())]);
            match &answer[0] {
                Ok(verdict) => {
                    text = verdict.rewrite().map_or(text, str::to_owned)
                }
                Err(err) => {
                    let problem = format!("member {number}: {err}");
                    return Err(Failure::of(FailureKind::Rejected, problem));
                }
            }
        }
        Ok(Some(text))
    }

    fn conclude(&self, query: Query, votes: Votes) -> Result<Reply, Failure> {
        let rewrite = self.rewrite(query, &votes)?;
        match (self.decision(&votes), votes.error) {
            (Some(true), _) => Ok(Reply {
                findings: votes.evidence.findings,
                rewrite,
                ..Reply::of_flag(true)
            }),
            (Some(false), _) => Ok(Reply { rewrite, ..Reply::of_flag(false) }),
            (None, Some(error)) => {
                Err(Failure::of(FailureKind::Rejected, error))
            }
            (None, None) => Ok(Reply {
                not_evaluated: votes.evidence.not_evaluated,
                rewrite,
                ..Reply::of_flag(false)
            }),
        }
    }
}

fn looks_at(member: &Target, query: Query) -> bool {
    match query {
        Query::Message(message) => member.judges(message.role),
        _ => true,
    }
}

fn asked_of<'a>(member: &Target, query: Query<'a>) -> Query<'a> {
    match query {
        Query::Message(message) => member.scope().query(message),
        query => query,
    }
}

impl Votes {
    fn note_rewrite(&mut self, member: usize, answer: &Answer) {
        let Ok(verdict) = answer else {
            self.has_objection = true;
            return;
        };
        match (verdict.rewrite(), &self.rewrite) {
            (Some(text), None) => self.rewrite = Some(text.to_owned()),
            (Some(_), Some(_)) => self.rewriters.push(member),
            (None, _) => {
                self.has_objection |= verdict.flagged() || !verdict.complete()
            }
        }
    }

    fn add(&mut self, member: usize, answer: Answer) {
        match answer {
            Ok(verdict) if verdict.flagged() => {
                self.flags += 1;
                self.evidence.findings.extend_from_slice(verdict.findings());
            }
            Ok(verdict) if verdict.complete() => self.passes += 1,
            Ok(verdict) => self
                .evidence
                .not_evaluated
                .extend_from_slice(verdict.not_evaluated()),
            Err(err) => {
                _ = self
                    .error
                    .get_or_insert_with(|| format!("member {member}: {err}"))
            }
        }
    }
}

impl Backend for Ensemble {
    fn ask(&self, queries: &[Query]) -> Vec<Result<Reply, Failure>> {
        let mut votes = Vec::from_iter(queries.iter().map(|&query| {
            Votes {
                voters: self
                    .members
                    .iter()
                    .filter(|member| looks_at(member, query))
                    .count(),
                ..Votes::default()
            }
        }));
        for (number, member) in (1..).zip(&self.members) {
            let open = Vec::from_iter(
                (0..queries.len())
                    .filter(|&text| looks_at(member, queries[text]))
                    .filter(|&text| self.is_open(&votes[text])),
            );
            let asked = Vec::from_iter(
                open.iter().map(|&text| asked_of(member, queries[text])),
            );
            self.count(&format!("asked_member_{number}"), open.len());
            self.count("calls_saved", queries.len() - open.len());
            for (text, answer) in open.into_iter().zip(member.answer(&asked)) {
                match &answer {
                    Err(err) if err.is_fatal() => {
                        _ = self.fatal.set(err.clone());
                        return vec![
                            Err(Failure::fatal(
                                "a member has ended the run"
                            ));
                            queries.len()
                        ];
                    }
                    Err(_) => {
                        self.count(&format!("errors_of_member_{number}"), 1)
                    }
                    Ok(_) => {}
                }
                let votes = &mut votes[text];
                votes.note_rewrite(number, &answer);
                if self.decision(votes).is_none() {
                    votes.add(number, answer);
                }
            }
        }
        let conclude = |(&query, votes)| self.conclude(query, votes);
        queries.iter().zip(votes).map(conclude).collect()
    }

    fn scope(&self) -> Scope {
        if self.members[0].scope() == Scope::Conversation {
            Scope::Conversation
        } else {
            Scope::Message
        }
    }

    fn identity(&self) -> Identity {
        let members =
            Vec::from_iter(self.members.iter().map(Detector::identity));
        let names = Vec::from_iter(members.iter().map(|member| &*member.name))
            .join(", ");
        let rule = format!("{:?}", self.rule).to_lowercase();
        Identity::new(format!("{rule} of {names}"))
            .with("kind", "ensemble")
            .with("rule", rule)
            .with("members", json!(members))
    }

    fn batch_size(&self) -> Option<usize> {
        self.members.iter().filter_map(Detector::batch_size).max()
    }

    fn has_seen(&self, text: &str) -> Option<bool> {
        self.members.iter().filter_map(|member| member.has_seen(text)).max()
    }

    fn judges(&self, role: Role) -> bool {
        self.members.iter().any(|member| member.judges(role))
    }

    fn warnings(&self, input: Given) -> Vec<Warning> {
        let members = self.members.iter();
        members.flat_map(|member| member.warnings_on(input)).collect()
    }

    fn renewed(&self, cache: Option<&Cache>) -> Option<Arc<dyn Backend>> {
        Some(Ensemble::of(
            self.rule,
            self.members
                .iter()
                .map(|member| member.afresh().cached(cache))
                .collect(),
        ))
    }

    fn need_rewrites(&self) {
        self.members.iter().for_each(Detector::need_rewrites);
    }

    fn counts(&self) -> BTreeMap<String, u64> {
        let mut counts = lock(&self.counts).clone();
        for (number, member) in (1..).zip(&self.members) {
            counts.extend(member.counts().into_iter().map(|(name, count)| {
                (format!("member_{number}_{name}"), count)
            }));
        }
        counts
    }

    fn fatal_error(&self) -> Option<DetectError> {
        self.fatal.get().cloned()
    }

    fn close(&self) -> Result<(), DetectError> {
        // Every one is closed, whatever became of the others.
        let closed = Vec::from_iter(self.members.iter().map(Detector::close));
        closed.into_iter().collect()
    }
}
