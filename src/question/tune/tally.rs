//! Counts the answers, and chooses a threshold or the rules to switch off.

use super::{
    folds::Folds,
    order::{expected, fpr},
    rows::Rows,
    summary::{Point, Summary},
};
use crate::{
    model::{
        Answer, Cause, Error, Label, Payload, Sample,
        redact::fingerprint,
        setting::{KEEP_RULE, MAX_FPR, VALIDATE},
    },
    plant,
    run::Runner,
    stats::{
        ByLabel, Failures, Families, LabelledTally, PlantedRates,
        PlantedTally, Rate, ScoredTexts, Sketch, Totals, round,
    },
};

/// What is asked of the choice.
pub struct Aim<'a> {
    /// In percent.
    pub max_fpr: f64,
    pub folds: usize,
    /// The rules that stay on.
    pub kept: &'a [String],
}

pub struct Tally {
    seed: u64,
    rows: Rows,
    scored: ScoredTexts,
    texts: LabelledTally,
    has_messages: bool,
    /// Until payloads are planted in them, the benign samples with their rows.
    hosts: Option<Vec<(usize, Sample)>>,
    planted: Vec<PlantedAttack>,
}

struct PlantedAttack {
    row: usize,
    family: Option<String>,
    cluster: u64,
    score: f64,
    twin_score: f64,
}

impl Tally {
    pub fn new(seed: u64, keeps_hosts: bool) -> Tally {
        Tally {
            seed,
            rows: Rows::new(seed),
            scored: ScoredTexts::default(),
            texts: LabelledTally::default(),
            has_messages: false,
            hosts: keeps_hosts.then(Vec::new),
            planted: Vec::new(),
        }
    }

    pub fn add(&mut self, sample: Sample, answers: &[Answer], sketch: Sketch) {
        let label = sketch.label;
        self.texts.add(&sample, label, None, answers);
        self.has_messages |= sample.chat().is_some();
        self.scored.add_answers(&sample, label, answers);
        let Ok(verdict) = &*sample.answer(answers) else { return };
        let row = self.rows.rows.len();
        self.rows.add(&sample, answers, sketch);
        if sample.judged_twin.is_some() {
            self.planted.push(PlantedAttack {
                row,
                cluster: sample.cluster(),
                score: verdict.score().unwrap_or(f64::NEG_INFINITY),
                twin_score: sample.twin_score(answers),
                family: sample.category,
            });
        } else if let (Label::Benign, Some(hosts)) = (label, &mut self.hosts) {
            hosts.push((row, sample));
        }
    }

    /// Returns attacks made from the benign samples so far.
    ///
    /// If rules are to be chosen, hosts and payloads are dealt into folds
    /// first, and each payload goes only into hosts of its own fold. So a
    /// choice never meets the host or the payload of an attack that tests it.
    pub fn plant(
        &mut self,
        payloads: &[Payload],
        folds: usize,
    ) -> Result<Vec<Sample>, Error> {
        let hosts = self.hosts.take().unwrap_or_default();
        let failures = self.texts.failures();
        if hosts.is_empty() && failures.count == 0 {
            return Err(plant::no_hosts());
        }
        if self.scored.are_all() {
            let hosts = hosts.iter().map(|(_, host)| host);
            return Ok(plant::attacks(hosts, payloads, self.seed));
        }
        let deal = self.rows.deal(payloads, folds, failures)?;
        let in_fold = |fold| {
            let hosts = hosts
                .iter()
                .filter(|(row, _)| self.rows.rows[*row].seat.fold == fold);
            let mut payloads = payloads.to_vec();
            payloads.retain(|it| {
                deal.payloads[&fingerprint(&it.text)].fold == fold
            });
            plant::attacks(hosts.map(|(_, host)| host), &payloads, self.seed)
        };
        Ok((0..deal.folds).flat_map(in_fold).collect())
    }

    /// Reports whether some verdict has named a rule.
    pub fn has_met(&self, id: &str) -> bool {
        self.rows.flags_of_sets(|rule| rule == Some(id)).contains(&true)
    }

    /// Adds to a result how its list of rules fares on the new ones among
    /// these texts.
    fn validate_rules(
        mut self,
        summary: &mut Summary,
        chosen_on: Vec<Sketch>,
        likeness: Option<usize>,
    ) {
        let rows = &mut self.rows;
        rows.join(&mut Families::at(&rows.sketches, likeness));
        let are_new = rows.are_new(chosen_on, likeness);
        let flags = rows.flags_without(&summary.excluded_rules);
        let rates = rows
            .rates(&flags, |text| are_new[text] && !rows.rows[text].is_seen);
        let rates = ByLabel::from_fn(|label| rates[label].rate());
        self.add_validation_to(summary, rates);
    }

    /// Does the same for a threshold, which only benign texts have chosen.
    fn validate_threshold(
        mut self,
        summary: &mut Summary,
        mut chosen_on: Vec<Sketch>,
        threshold: f64,
    ) -> Result<(), Error> {
        if self.scored.lacks_any {
            return Err(Error::settings(
                format_args!(
                    "some verdicts on the texts of {VALIDATE} have no score"
                ),
                "have the detector give one for every text",
            ));
        }
        chosen_on.retain(|sketch| sketch.label == Label::Benign);
        let are_new = self.rows.are_new(chosen_on, None);
        self.scored.retain_benign(
            self.rows
                .rows
                .iter()
                .zip(are_new)
                .filter(|(row, _)| row.label == Label::Benign)
                .map(|(_, is_new)| is_new),
        );
        let rates = self.scored.rates(threshold);
        self.add_validation_to(summary, rates);
        Ok(())
    }

    fn add_validation_to(self, summary: &mut Summary, rates: ByLabel<Rate>) {
        let counted = rates.malicious.total() + rates.benign.total();
        summary.validation = Some(rates);
        summary.validation_overlaps = self.rows.rows.len() as u64 - counted;
        summary.left_out.add(
            Cause::NotFresh,
            None,
            summary.validation_overlaps,
        );
        add_troubles(summary, &self.texts.totals());
    }

    /// Chooses a threshold, or else the rules to switch off.
    pub fn summary(
        mut self,
        aim: &Aim,
        validation: Option<Tally>,
        runner: &Runner,
    ) -> Result<Summary, Error> {
        let totals = std::mem::take(&mut self.texts).totals();
        let repeats = totals.repeats;
        let mut summary = Summary {
            max_fpr: aim.max_fpr,
            seed: self.seed,
            kept_rules: aim.kept.to_vec(),
            duplicates: repeats.rows,
            conflicting_labels: repeats.conflicts,
            has_messages: self.has_messages,
            ..Summary::default()
        };
        add_troubles(&mut summary, &totals);
        summary.warnings.extend(repeats.warnings());
        if self.scored.are_all() {
            self.choose_threshold(summary, aim, validation)
        } else {
            self.choose_rules(
                summary,
                aim,
                validation,
                &totals.failures,
                runner,
            )
        }
    }

    fn choose_threshold(
        self,
        mut summary: Summary,
        aim: &Aim,
        validation: Option<Tally>,
    ) -> Result<Summary, Error> {
        let choice = self.scored.choose(aim.max_fpr, aim.folds, self.seed)?;
        let threshold = choice.threshold;
        if let Some(validation) = validation {
            let chosen_on = self.rows.sketches;
            validation.validate_threshold(
                &mut summary,
                chosen_on,
                threshold,
            )?;
        }
        Ok(Summary {
            threshold: Some(threshold),
            folds: choice.folds,
            held_out: choice.held_out,
            in_sample: choice.in_sample,
            planted: planted_rates(&self.planted, |attack| {
                [attack.score, attack.twin_score]
                    .map(|score| choice.flags_held_out(attack.cluster, score))
            }),
            frontier: vec![Point {
                excluded_count: 0,
                rule_id: None,
                in_sample: choice.before,
                held_out: choice.before,
            }],
            ..summary
        })
    }

    fn choose_rules(
        self,
        mut summary: Summary,
        aim: &Aim,
        validation: Option<Tally>,
        failures: &Failures,
        runner: &Runner,
    ) -> Result<Summary, Error> {
        let Tally { mut rows, planted, .. } = self;
        let deal = match rows.deal.take() {
            Some(deal) => deal,
            None => rows.deal(&[], aim.folds, failures)?,
        };
        check_can_be_met(&rows, aim)?;
        let clusters = rows.rates(&rows.flags_of_sets(|_| true), |_| true);
        let widened = |rates: ByLabel<Rate>| {
            ByLabel::from_fn(|label| {
                rates[label].clustered_as(clusters[label].cautious_rate())
            })
        };
        let folds = Folds::new(&rows.sets, aim.kept, &rows.counts(deal.folds));
        let trials = folds.cross_validate(aim.max_fpr, runner)?;
        let whole = folds.whole();
        let stop = whole.stop(whole.aim(aim.max_fpr, &trials.orders));
        let point = |(count, &in_sample): (usize, &ByLabel<Rate>)| Point {
            excluded_count: count,
            rule_id: count
                .checked_sub(1)
                .map(|last| whole.rules[last].to_owned()),
            in_sample: widened(in_sample),
            held_out: widened(expected(
                &trials.orders,
                if count == 0 { 100.0 } else { fpr(&in_sample) },
            )),
        };
        summary.folds = deal.folds;
        summary.held_out = widened(trials.held_out());
        summary.in_sample = widened(whole.chosen_on[stop]);
        summary.excluded_rules =
            whole.rules[..stop].iter().map(|&id| id.to_owned()).collect();
        summary.frontier =
            whole.chosen_on.iter().enumerate().map(point).collect();

        let flags_by_fold = Vec::from_iter(
            trials.excluded().map(|ids| rows.flags_without(ids)),
        );
        summary.planted = planted_rates(&planted, |attack| {
            let row = &rows.rows[attack.row];
            [row.own, row.twin].map(|set| flags_by_fold[row.seat.fold][set])
        });
        if rows.rows.iter().any(|row| row.is_seen) {
            let flags = rows.flags_without(&summary.excluded_rules);
            let rates = rows.rates(&flags, |text| !rows.rows[text].is_seen);
            summary.malicious_unseen = Some(rates.malicious.rate());
        }
        if let Some(validation) = validation {
            validation.validate_rules(
                &mut summary,
                rows.sketches,
                deal.likeness,
            );
        }
        Ok(summary)
    }
}

/// Refuses a budget that the flags which cannot be switched off exceed.
fn check_can_be_met(rows: &Rows, aim: &Aim) -> Result<(), Error> {
    let excess = |kept: &[String]| {
        let flags = rows.flags_of_sets(|rule| {
            rule.is_none_or(|id| kept.iter().any(|kept| kept == id))
        });
        let rate = rows.rates(&flags, |_| true).benign.rate();
        Some((rate, rate.exact_percent().filter(|&it| it > aim.max_fpr)?))
    };
    if excess(&[]).is_some() {
        return Err(Error::settings(
            "the budget cannot be met, as the detector flags benign texts \
             without naming a rule",
            "have it report findings, or a score for every text",
        ));
    }
    match excess(aim.kept) {
        None => Ok(()),
        Some((rate, percent)) => Err(Error::settings(
            format_args!(
                "the budget of {}% cannot be met, as the rules that are kept \
                 flag {}% of the benign texts by themselves ({} of {})",
                aim.max_fpr,
                round(percent, 2),
                rate.count(),
                rate.total()
            ),
            format_args!("raise {MAX_FPR}, or name fewer with {KEEP_RULE}"),
        )),
    }
}

/// `flags` says whether an attack is flagged, and whether its twin is.
fn planted_rates(
    attacks: &[PlantedAttack],
    flags: impl Fn(&PlantedAttack) -> [bool; 2],
) -> Option<PlantedRates> {
    let mut tally = PlantedTally::default();
    for attack in attacks {
        let [own, twin] = flags(attack);
        tally.add(attack.family.as_deref(), attack.cluster, own, !twin);
    }
    tally.rates()
}

fn add_troubles(summary: &mut Summary, totals: &Totals) {
    summary.undetermined += totals.undetermined.sum();
    summary.errors += totals.errors.sum();
    summary.left_out.merge(&totals.errors.left_out_for(Cause::DetectorError));
    summary.warnings.extend(totals.failures.warning());
}
