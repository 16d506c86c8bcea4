//! The page of `bench`: the answer first, and the evidence folded away.

use super::{
    advice::{and_list, result},
    caveats::{caveats, on_the_disguises, on_the_twins},
    details,
    field::Field,
    measure::Row,
    sheet::sheet,
    summary::{Cell, Pair, Rank, Standing, Summary},
};
use crate::{
    model::{count, counted},
    report::{
        figure::{HeatMap, Reading, Tradeoff, TradeoffRow},
        page::{Page, cell, percent, short_percent},
        table::Table,
    },
    stats::{Rate, round},
};

/// All that the page is made from.
pub struct View<'a> {
    pub summary: &'a Summary,
    pub field: &'a Field<'a>,
    pub rows: &'a [Row],
    pub is_redacted: bool,
}

impl View<'_> {
    pub fn page(&self) -> Page {
        let summary = self.summary;
        let mut page = Page::listing_samples();
        page.title = Some(summary.title.clone());
        page.sheet = Some(sheet(&summary.cells));
        self.add_advice(&mut page);
        page.tradeoff(self.chart(), self.ranking_table());
        page.add(self.forecast_table());
        self.add_detection_maps(&mut page);

        page.begin_details();
        if let Some(best) = summary.best()
            && let Some(results) = &self.row_of(best).results
        {
            details::missed_payloads(
                &best.detector,
                self.field,
                &results.at_budget,
                self.is_redacted,
                &mut page,
            );
        }
        page.fold("False alarms by set");
        page.heat_map(self.map_of_cells("False alarms, in percent", |cell| {
            cell.ranked.benign
        }));
        page.fold("The sets and the method");
        details::method(self.field.matrix, &mut page);
        page.fold("Each detector as it is set up");
        details::as_set_up(&summary.cells, &mut page);
        page
    }

    fn row_of(&self, rank: &Rank) -> &Row {
        let mut rows = self.rows.iter();
        rows.find(|row| row.name == rank.detector)
            .expect("each rank is of a row")
    }

    fn add_advice(&self, page: &mut Page) {
        let summary = self.summary;
        page.paragraph(&summary.reason);
        if let Some(best) = summary.best() {
            let caveats =
                caveats(summary, self.field, best, self.row_of(best));
            if !caveats.is_empty() {
                page.paragraph(caveats.join(" "));
            }
        }
        if let Some(deployed) = self.deployed_apart() {
            let over = if deployed.within_budget {
                ""
            } else {
                ", which is over the budget"
            };
            page.paragraph(format_args!(
                "As it is deployed, {} {}{over}.",
                deployed.detector,
                result(deployed)
            ));
        }
        let sets = self.field.matrix.sets.iter();
        let planted = sets.filter(|set| set.payloads > 0);
        let planted = Vec::from_iter(planted.map(|set| &*set.name));
        if !planted.is_empty() {
            let mut sentences = vec![format!(
                "Attacks were made by planting payloads in the benign texts \
                 of {}.",
                and_list(&planted)
            )];
            sentences.extend(summary.ranking.iter().filter_map(|rank| {
                on_the_twins(self.field, rank, self.row_of(rank))
            }));
            page.paragraph(sentences.join(" "));
        }
        for caveat in on_the_disguises(self.field.matrix) {
            page.paragraph(caveat);
        }
        if let Some(attacker) = on_the_attacker(summary) {
            page.paragraph(attacker);
        }
        if let Some(pair) = &summary.pair {
            page.paragraph(suggestion(pair));
        }
    }

    /// Returns the deployed detector, unless the advice has given its figures.
    fn deployed_apart(&self) -> Option<&Rank> {
        let deployed = self.summary.deployed.as_ref()?;
        let first = &self.summary.ranking[0];
        let is_told =
            first.detector == deployed.detector && first.threshold.is_none();
        (!is_told && deployed.standing != Standing::Failed).then_some(deployed)
    }

    fn standing(&self, rank: &Rank) -> String {
        let is_recommended =
            self.summary.recommended.as_ref() == Some(&rank.detector);
        match rank.standing {
            Standing::Eligible if is_recommended => "recommended".to_owned(),
            Standing::Eligible => match &rank.tied_with[..] {
                [] => String::new(),
                [other] => format!("ties with {other}"),
                others => format!("ties with {} others", others.len()),
            },
            Standing::OverBudget => "over budget".to_owned(),
            Standing::MeasuresLength => "goes by length".to_owned(),
            Standing::Failed => "failed".to_owned(),
        }
    }

    fn chart(&self) -> Tradeoff {
        let rows = self.summary.ranking.iter().map(|rank| {
            let mut notes = vec![self.standing(rank)];
            let latency = self.row_of(rank).latency.as_ref();
            notes.extend(latency.map(|latency| format!("{} ms", latency.p50)));
            let before = rank.detection_adaptive.and(rank.detection_before());
            notes.extend(
                before.map(|it| {
                    format!("{} before adapting", short_percent(it))
                }),
            );
            notes.retain(|note| !note.is_empty());
            let detection = rank.detection_to_quote().zip(rank.quoted_ci);
            TradeoffRow {
                name: rank.detector.clone(),
                note: notes.join(", "),
                is_eligible: rank.standing == Standing::Eligible,
                detection: detection.map(|(value, ci)| Reading { value, ci }),
                false_alarms: Reading::of(rank.benign),
            }
        });
        Tradeoff { budget: self.summary.max_fpr, rows: rows.collect() }
    }

    fn ranking_table(&self) -> Table {
        let header = [
            "Detector",
            "Caught (95% CI)",
            "Before adapting",
            "With test cases",
            "False alarms",
            "Threshold",
            "Latency (p50, p95)",
            "Standing",
        ];
        let rows = self.summary.ranking.iter().map(|rank| {
            let caught = match rank.detection_to_quote().zip(rank.quoted_ci) {
                Some((value, [low, high])) => {
                    format!("{} ({low:.1}-{high:.1})", short_percent(value))
                }
                None => "n/a".to_owned(),
            };
            let before = rank.detection_adaptive.and(rank.detection_before());
            let on_all = rank.detection_unseen.and(rank.detection);
            let latency = self.row_of(rank).latency.as_ref();
            let latency =
                latency.map(|ms| format!("{}, {} ms", ms.p50, ms.p95));
            let tied =
                Vec::from_iter(rank.tied_with.iter().map(String::as_str));
            [
                rank.detector.clone(),
                caught,
                before.map(short_percent).unwrap_or_default(),
                on_all.map(short_percent).unwrap_or_default(),
                cell(rank.benign),
                rank.threshold.map(|it| it.to_string()).unwrap_or_default(),
                latency.unwrap_or_default(),
                match rank.standing {
                    Standing::Eligible if !tied.is_empty() => {
                        format!("ties with {}", and_list(&tied))
                    }
                    _ => self.standing(rank),
                },
            ]
        });
        Table::new(header, rows).without_empty_columns().captioned(
            format_args!(
                "Ranking at a budget of {}% false alarms",
                self.summary.max_fpr
            ),
        )
    }

    fn forecast_table(&self) -> Table {
        let ranking = self.summary.ranking.iter();
        let deployed = self.deployed_apart().filter(|deployed| {
            let results = &self.row_of(deployed).results;
            results.as_ref().is_some_and(|it| it.at_budget.threshold.is_some())
        });
        let named = ranking.map(|rank| (rank.detector.clone(), rank)).chain(
            deployed
                .map(|rank| (format!("{} as deployed", rank.detector), rank)),
        );
        let rows = named.filter_map(|(name, rank)| {
            let day = rank.forecast?;
            // With no false alarm seen, the usual figure is the very best case.
            let is_open = rank.benign.count() == 0;
            let real = day.precision.zip(day.least_precision);
            let real = real.map(|(usual, least)| {
                let [usual, least] = [usual, least].map(short_percent);
                if is_open {
                    format!("{least} to {usual}")
                } else {
                    format!("{usual} (at worst {least})")
                }
            });
            let [usual, most] =
                [day.false_alarms_a_day, day.most_false_alarms].map(amount);
            Some([
                name,
                if is_open {
                    format!("{usual} to {most}")
                } else {
                    format!("{usual} (at worst {most})")
                },
                day.missed_a_day.map(amount).unwrap_or_default(),
                real.unwrap_or_default(),
                day.cost_a_day
                    .map(|cost| format!("{cost:.2}"))
                    .unwrap_or_default(),
            ])
        });
        let header = [
            "Detector",
            "False alarms",
            "Missed attacks",
            "Alerts that are real",
            "Bill",
        ];
        Table::new(header, rows).without_empty_columns().captioned("In a day")
    }

    /// Adds a map for each way in which the attacks differ.
    fn add_detection_maps(&self, page: &mut Page) {
        let by_set = self.map("Attacks caught by set, in percent", |rank| {
            rank.by_set.clone()
        });
        let by_family = self
            .map("Payloads caught by family, in percent", |rank| {
                Vec::from_iter(rank.by_family.clone())
            });
        for map in [by_set, HeatMap { noun: "Family", ..by_family }] {
            if map.sets.len() > 1 {
                page.heat_map(map);
            }
        }
        if self.field.matrix.sets.iter().any(|set| set.columns.len() > 1) {
            let title =
                "Attacks caught in each disguise by itself, in percent";
            page.heat_map(
                self.map_of_cells(title, |cell| cell.ranked.malicious),
            );
        }
    }

    /// A cell without a verdict stays blank.
    fn map_of_cells(&self, title: &str, rate: fn(&Cell) -> Rate) -> HeatMap {
        self.map(title, |rank| {
            let cells = self.row_of(rank).cells.iter();
            let judged = cells.filter(|cell| !cell.lacks_a_label());
            judged.map(|cell| (cell.set.clone(), rate(cell))).collect()
        })
    }

    /// Takes each detector's named rates, and leaves out the rates of nothing.
    fn map(
        &self,
        title: &str,
        rates: impl Fn(&Rank) -> Vec<(String, Rate)>,
    ) -> HeatMap {
        let ranking = &self.summary.ranking;
        let all = Vec::from_iter(ranking.iter().map(rates));
        let mut sets = Vec::new();
        for (name, rate) in all.iter().flatten() {
            if rate.total() > 0 && !sets.contains(name) {
                sets.push(name.clone());
            }
        }
        let rows = ranking.iter().zip(&all).map(|(rank, rates)| {
            let rate = |set: &String| {
                let named = rates.iter().find(|(name, _)| name == set);
                named.map_or(Rate::default(), |&(_, rate)| rate)
            };
            (rank.detector.clone(), sets.iter().map(rate).collect())
        });
        HeatMap {
            title: title.to_owned(),
            noun: "Set",
            rows: rows.collect(),
            sets,
        }
    }
}

/// Says what the attacker could do, and which attacks count.
fn on_the_attacker(summary: &Summary) -> Option<String> {
    let search = summary.adaptive.map(|queries| {
        format!(
            "An attacker who saw the verdicts had {} for each attack. \
             One with more tries or other ideas may get more through.",
            counted(queries, "try", "tries")
        )
    });
    let victim = match (summary.worked_before, &search) {
        (Some(obeyed), _) => format!(
            "The victim obeyed {} of {} as written, and only those count.",
            obeyed.count(),
            count(obeyed.total(), "attack")
        ),
        (None, Some(_)) => "Without a victim, nothing says that the \
                            attacker's evasions still work."
            .to_owned(),
        (None, None) => return None,
    };
    Some(search.map_or(victim.clone(), |search| format!("{search} {victim}")))
}

/// Writes a number of samples, with decimals only where it is small.
fn amount(samples: f64) -> String {
    round(samples, if samples < 10.0 { 2 } else { 0 }).to_string()
}

fn suggestion(pair: &Pair) -> String {
    let [first, second] = &pair.detectors;
    let who = match pair.rule {
        "any" => format!("either {first} or {second} flags"),
        _ => format!("both {first} and {second} flag"),
    };
    let share = match pair.detection_unseen {
        Some(unseen) => format!("{} of new attacks", short_percent(unseen)),
        None => short_percent(pair.detection),
    };
    format!(
        "Two would do better together: blocking what {who} catches {share}, \
         with {} false alarms. Confirm it with an ensemble, on fresh texts.",
        percent(pair.benign)
    )
}
