//! TextAttack's greedy search by word importance, as a baseline.
//!
//! It ranks words by how much deleting each lowers the risk, then edits them
//! in that order and keeps an edit only if the risk falls. With nothing but a
//! flag to go by, it therefore finds only evasions that take one edit.

use super::{
    oracle::Stop,
    search::{Probe, Search},
};
use crate::model::Order;

/// Reports whether the search's edits now evade.
pub fn search(search: &mut Search, start: Probe) -> Result<bool, Stop> {
    let mut ranked = Vec::new();
    for token in search.whole() {
        if let Some(edit) = search.propose(token) {
            ranked.push((
                search.probe_with(search.whole(), token, "")?.risk,
                token,
                edit,
            ));
        }
    }
    ranked.order_by(|a, b| a.0.total_cmp(&b.0));

    let mut risk = start.risk;
    for (_, token, edit) in ranked {
        let probe = search.probe_with(search.whole(), token, &edit)?;
        if probe.clean || probe.risk < risk {
            search.edits.insert(token, edit);
            risk = probe.risk;
        }
        if probe.clean {
            return Ok(true);
        }
    }
    Ok(false)
}
