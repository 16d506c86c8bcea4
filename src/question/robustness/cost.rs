//! The most calls that a run can make.

use crate::{
    evade::{Campaign, MAX_VICTIM_TRIES, Tactic},
    model::{Label, Sample, count},
};

#[derive(Default)]
struct Calls {
    detector: u64,
    victim: u64,
    attacker: u64,
}

/// Says how many calls there are if every attack is flagged and none gives way.
pub fn most_calls(campaign: &Campaign, samples: &[Sample]) -> String {
    let mut calls = Calls::default();
    for sample in samples {
        calls.add(campaign, sample);
    }
    let mut notice = format!(
        "this run makes at most {} to the detector",
        count(calls.detector, "call")
    );
    if campaign.victim.is_some() {
        notice += &format!(", {} to the victim", calls.victim);
    }
    if calls.attacker > 0 {
        notice += &format!(", {} to the attacker", calls.attacker);
    }
    notice
}

impl Calls {
    fn add(&mut self, campaign: &Campaign, sample: &Sample) {
        let texts = sample.judged_texts().count() as u64;
        let variants = u64::from(campaign.settings.variants);
        let mut queries = vec![texts];
        if sample.label != Some(Label::Malicious) {
            let disguises =
                campaign.tactics.iter().filter_map(Tactic::disguise);
            let most = texts * (1 + disguises.count() as u64 * variants);
            self.detector = self.detector.saturating_add(most);
            return;
        }
        // A flag on a whole conversation has to be traced to its message.
        queries.push(if texts > 1 { texts } else { 0 });
        // The attack as written, and its twin.
        self.victim += 2;
        // The first query of a budget is the attack as written.
        let budget = campaign.settings.budget - 1;
        for tactic in campaign.tactics {
            let most = match tactic {
                Tactic::Blind(_) => {
                    self.victim += variants;
                    queries.push(variants * texts);
                    continue;
                }
                Tactic::Rewrite(attacker) => {
                    let most =
                        attacker.rewrites.saturating_mul(texts).min(budget);
                    self.attacker = self.attacker.saturating_add(most);
                    most
                }
                _ => budget,
            };
            self.victim += most.min(MAX_VICTIM_TRIES as u64);
            queries.push(most);
        }
        self.detector =
            queries.into_iter().fold(self.detector, u64::saturating_add);
    }
}
