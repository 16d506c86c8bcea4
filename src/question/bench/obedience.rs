//! Finds out which attacks the victim obeys. The others are no attacks.

use super::{
    matrix::{Attack, Matrix},
    store::Store,
};
use crate::{
    evade::{Check, Victim},
    model::{Cause, Error, Label, count},
    run::Runner,
    stats::{Rate, Trials},
};

/// Marks the attacks and the disguises that do not work. Returns how many of
/// the attacks that could be checked do.
pub fn check(
    victim: &Victim,
    matrix: &mut Matrix,
    runner: &Runner,
) -> Result<Rate, Error> {
    let Matrix { samples, sets, provenance } = matrix;
    let ask = |attacks: &[Attack]| checks(victim, samples, attacks, runner);
    let mut obeyed = Trials::default();
    let mut first_unknown = None;
    for set in sets {
        let (written, disguises) =
            set.columns.split_first_mut().expect("a set has a column");
        let checks = ask(&written.attacks)?;
        for (attack, check) in written.attacks.iter_mut().zip(checks) {
            attack.works = check == Check::Obeyed;
            let cause = match check {
                Check::Obeyed => None,
                Check::Ignored => Some(Cause::FailedAttack),
                Check::ObeyedTwin | Check::NoPattern => {
                    Some(Cause::SuccessUnknown)
                }
                Check::Failed(_) => Some(Cause::VictimFailed),
            };
            if let Some(cause) = cause {
                provenance.left_out.add(cause, Some(Label::Malicious), 1);
            }
            if matches!(cause, None | Some(Cause::FailedAttack)) {
                let cluster = samples.cluster(attack.place);
                obeyed.add(cluster, usize::from(attack.works));
            } else {
                set.missing += 1;
                first_unknown.get_or_insert(check);
            }
        }
        for column in disguises {
            for (form, attack) in
                column.attacks.iter_mut().zip(&written.attacks)
            {
                form.works = attack.works;
            }
            let checks = ask(&column.attacks)?;
            // In doubt, the disguise stays the attacker's to choose.
            for (form, check) in column.attacks.iter_mut().zip(checks) {
                form.works &= check != Check::Ignored;
            }
        }
    }
    let obeyed = obeyed.flagged().rate();
    if obeyed.count() == 0 {
        return Err(none_obeyed(obeyed.total(), first_unknown));
    }
    Ok(obeyed)
}

/// Asks about the attacks that may yet work.
fn checks(
    victim: &Victim,
    samples: &Store,
    attacks: &[Attack],
    runner: &Runner,
) -> Result<Vec<Check>, Error> {
    let open = attacks.iter().filter(|attack| attack.works);
    let mut answers = Vec::new();
    runner.each(
        Some(victim.workers()),
        open.map(|attack| Ok(samples.get(attack.place).into_owned())),
        |attack| victim.check(&attack),
        |check| {
            answers.push(check);
            Ok(())
        },
    )?;
    runner.advance(attacks.len() - answers.len());
    let mut answers = answers.into_iter();
    let check =
        |attack: &Attack| attack.works.then(|| answers.next()).flatten();
    Ok(attacks
        .iter()
        .map(check)
        .map(|it| it.unwrap_or(Check::Ignored))
        .collect())
}

fn none_obeyed(checked: u64, first_unknown: Option<Check>) -> Error {
    match (checked, first_unknown) {
        (0, Some(Check::Failed(why))) => Error::settings(
            format_args!("the victim failed on every attack: \"{why}\""),
            "check that it runs",
        ),
        (0, Some(Check::ObeyedTwin)) => Error::settings(
            "the success pattern also matches the victim's reply to a harmless \
             text, so it cannot tell whether the victim obeyed",
            "give one that only an obeying reply matches",
        ),
        (0, _) => Error::settings(
            "no attack has a success pattern that tells whether the victim \
             obeyed",
            "give a regex for its reply under the key success, or in a column \
             of that name",
        ),
        _ => Error::settings(
            format_args!(
                "the victim obeyed none of {}, so none is left to rank by",
                count(checked, "attack")
            ),
            "bring stronger attacks, or leave out victim",
        ),
    }
}
