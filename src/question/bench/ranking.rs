//! From each detector's figures to its place among the others.

use std::collections::BTreeMap;

use super::{
    advice,
    field::Field,
    figures::Figures,
    file::Bench,
    measure::Row,
    pair,
    summary::{Cell, Rank, Standing, Summary},
};
use crate::{
    model::{Order, Warning},
    stats::{ALPHA, Bounds, Rate, Trials, budget::Detection, entry, round},
};

/// A detector on its way into the ranking.
struct Entrant<'a> {
    rank: Rank,
    /// `None` if it failed.
    figures: Option<&'a Figures>,
}

pub fn summarize(
    bench: &Bench,
    field: &Field,
    rows: &[Row],
    seed: u64,
    worked_before: Option<Rate>,
) -> Summary {
    let rank_of = |number: usize, figures: Option<&Figures>| {
        let mut rank = rank(field, &rows[number], figures);
        let price = bench.detectors[number].price;
        add_forecast(&mut rank, bench, field, price);
        rank
    };
    let mut entrants = Vec::new();
    for (number, row) in rows.iter().enumerate() {
        let figures = row.results.as_ref().map(|results| &results.at_budget);
        entrants.push(Entrant { rank: rank_of(number, figures), figures });
    }
    // The sort is stable, so equals stay in the order of the file.
    entrants.order_by(|a, b| {
        let alarms = |it: &Entrant| it.rank.benign.share().unwrap_or_default();
        (a.rank.standing.cmp(&b.rank.standing))
            .then(b.caught().total_cmp(&a.caught()))
            .then(alarms(a).total_cmp(&alarms(b)))
    });
    note_ties(field, &mut entrants);

    let first = &entrants[0];
    let best =
        first.figures.filter(|_| first.rank.standing == Standing::Eligible);
    // No attacker has adapted to a pair.
    let pair = match bench.adaptive {
        Some(_) => None,
        None => pair::find(field, rows, best.map(Figures::quoted)),
    };
    let ranking = Vec::from_iter(entrants.into_iter().map(|it| it.rank));
    let advice = advice::advise(&ranking, field.budget);
    let cells = Vec::from_iter(rows.iter().flat_map(|row| row.cells.clone()));
    let unsettled: u64 = ranking.iter().map(|it| it.unsettled_searches).sum();
    Summary {
        recommended: advice.recommended,
        reason: advice.reason,
        title: advice.title,
        max_fpr: field.budget.max_fpr,
        seed,
        adaptive: bench.adaptive,
        worked_before,
        bench_sha256: bench.sha256.clone(),
        errors: cells.iter().map(|cell| cell.errors).sum::<u64>() + unsettled,
        warnings: warnings(field, rows),
        deployed: bench.deployed.map(|number| {
            let results = rows[number].results.as_ref();
            rank_of(number, results.and_then(|it| it.as_configured()))
        }),
        ranking,
        pair,
        cells,
    }
}

impl Entrant<'_> {
    fn caught(&self) -> f64 {
        self.figures.map_or(0.0, |figures| figures.quoted().mean.percent)
    }
}

/// Takes the entrants in their order, which has those that failed last.
fn note_ties(field: &Field, entrants: &mut [Entrant]) {
    let figures = Vec::from_iter(entrants.iter().map_while(|it| it.figures));
    let quoted = Vec::from_iter(figures.iter().map(|it| it.quoted()));
    let p_values = field.ranked.contest.p_values(&quoted);
    for (a, p_values) in p_values.iter().enumerate() {
        for (b, &p_value) in p_values.iter().enumerate() {
            let (own, other) = (&entrants[a], &entrants[b]);
            let name = other.rank.detector.clone();
            let is_tied = a != b && p_value >= ALPHA;
            // Were it within the budget, this one would not be ahead of it.
            let is_challenger = own.rank.standing == Standing::Eligible
                && other.rank.standing == Standing::OverBudget
                && field.budget.might_admit(other.rank.benign)
                && !figures[b].measures_length
                && (is_tied || other.caught() > own.caught());
            if is_tied && own.rank.standing == other.rank.standing {
                entrants[a].rank.tied_with.push(name);
            } else if is_challenger {
                entrants[a].rank.challenger.get_or_insert(name);
            }
        }
    }
}

fn rank(field: &Field, row: &Row, figures: Option<&Figures>) -> Rank {
    let failed = Rank::failed(&row.name, &row.setup.detectors[0]);
    let Some(figures) = figures else { return failed };
    let quoted = figures.quoted();
    let on_all = figures.on_all.as_ref().unwrap_or(&figures.detection);
    let within_budget = field.budget.admits(quoted.false_alarms);
    let percent = |detection: &Detection| round(detection.mean.percent, 2);
    let rounded = |ends: [f64; 2]| Some(ends.map(|end| round(end, 2)));

    let sets = field.matrix.sets.iter().zip(&quoted.rates);
    let by_set =
        Vec::from_iter(sets.map(|(set, &rate)| (set.name.clone(), rate)));
    let shares =
        by_set.iter().filter_map(|(set, rate)| Some((rate.share()?, set)));
    let worst_set = shares.min_by(|a, b| a.0.total_cmp(&b.0));
    Rank {
        standing: match (within_budget, figures.measures_length) {
            (false, _) => Standing::OverBudget,
            (true, true) => Standing::MeasuresLength,
            (true, false) => Standing::Eligible,
        },
        detection: Some(percent(on_all)),
        detection_ci: rounded(on_all.mean.ci),
        detection_bounds: bounds(field, figures),
        detection_unseen: (figures.on_all.is_some())
            .then(|| percent(&figures.detection)),
        detection_adaptive: figures.adapted.is_some().then(|| percent(quoted)),
        quoted_ci: rounded(quoted.mean.ci),
        least_as_set: quoted.ci_as_set[0],
        worst_set: worst_set.map(|(_, set)| set.clone()),
        by_family: by_family(field, quoted),
        by_set,
        benign: quoted.false_alarms,
        within_budget,
        threshold: figures.threshold,
        unsettled_searches: figures.unsettled().count() as u64,
        seen_by_rules: as_written(field, row)
            .filter_map(|cell| cell.seen_by_rules)
            .reduce(|a, b| a + b),
        ..failed
    }
}

/// Returns a row's cell for each set, without those of the disguises.
fn as_written<'a>(
    field: &Field,
    row: &'a Row,
) -> impl Iterator<Item = &'a Cell> {
    let sets = &field.matrix.sets;
    row.cells.iter().filter(|cell| sets.iter().any(|set| set.name == cell.set))
}

fn by_family(field: &Field, detection: &Detection) -> BTreeMap<String, Rate> {
    let matrix = field.matrix;
    let mut families = BTreeMap::<String, Trials>::new();
    for outcome in field.ranked.outcomes(detection) {
        let payload = matrix.payload(outcome.as_written);
        if let Some(family) = payload.and_then(|it| it.category.as_deref()) {
            let cluster = matrix.samples.cluster(outcome.as_written.place);
            entry(&mut families, family)
                .add(cluster, usize::from(outcome.is_caught));
        }
    }
    let rate =
        |(name, mut trials): (String, Trials)| (name, trials.flagged().rate());
    families.into_iter().map(rate).collect()
}

/// Returns the least and the most that missing evidence could make the mean.
fn bounds(field: &Field, figures: &Figures) -> Option<[f64; 2]> {
    let mut lows = Vec::new();
    let mut highs = Vec::new();
    for (set, &rate) in figures.quoted().rates.iter().enumerate() {
        let unsettled = figures.unsettled().filter(|&own| own == set).count();
        let bounds = Bounds::new(rate, field.matrix.sets[set].missing)
            .or_fewer(figures.unsure[set].min(rate.count()))
            .or_more(unsettled as u64);
        lows.push(bounds.low);
        highs.push(bounds.high);
    }
    let contest = &field.ranked.contest;
    let mean = |rates| Some(round(contest.mean_of(rates)?.percent, 2));
    Some([mean(&lows)?, mean(&highs)?])
}

/// `price` is that of 1,000 calls.
fn add_forecast(
    rank: &mut Rank,
    bench: &Bench,
    field: &Field,
    price: Option<f64>,
) {
    let (Some(traffic), Some(detection)) =
        (bench.traffic, rank.detection_to_quote())
    else {
        return;
    };
    let scope = rank.identity.settings.get("scope");
    let calls = if scope.is_some_and(|scope| scope == "conversation") {
        1.0
    } else {
        field.matrix.calls_per_sample()
    };
    let price = price.map(|price| calls * price / 1000.0);
    rank.forecast = Some(traffic.forecast(detection, rank.benign, price));
}

/// Returns those about each detector, and then those about each set, once.
fn warnings(field: &Field, rows: &[Row]) -> Vec<Warning> {
    let mut all =
        Vec::from_iter(rows.iter().flat_map(|row| row.warnings.clone()));
    for set in &field.matrix.sets {
        let cells = rows.iter().flat_map(|row| &row.cells);
        let fullest = cells
            .filter(|cell| cell.set == set.name)
            .min_by_key(|cell| cell.errors);
        for warning in fullest.into_iter().flat_map(|cell| &cell.warnings) {
            if warning.kind() != "detector_errors" {
                all.push(warning.clone().about(&set.name));
            }
        }
    }
    all
}
