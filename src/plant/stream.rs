//! Adds planted attacks to a stream of labelled samples.

use super::{payloads::Payloads, planter::Planter};
use crate::{
    input::{Inputs, Provenance},
    model::{
        Detector, Error, Label, Sample,
        setting::{BENIGN, PLANT},
    },
};

/// Returns the samples, with an attack after each benign one if there are
/// payloads. The attacks with payloads that no host drew come last.
pub fn among<'a>(
    samples: Inputs<'a, Sample>,
    payloads: Option<&Payloads>,
    seed: u64,
    detectors: &[&dyn Detector],
) -> Result<Inputs<'a, Sample>, Error> {
    let Some(payloads) = payloads else { return Ok(samples) };
    let (payloads, provenance) = payloads.load_for(detectors)?;
    let stream = Stream {
        samples,
        planter: Some(Planter::new(&payloads, seed)),
        has_hosts: false,
        ready: Vec::new().into_iter(),
        provenance,
    };
    Ok(Inputs::recorded(stream, Stream::record))
}

pub fn no_hosts() -> Error {
    Error::settings(
        format_args!("{PLANT} has no benign text to put its payloads in"),
        format_args!("give some of your ordinary traffic with {BENIGN}"),
    )
}

struct Stream<'a> {
    samples: Inputs<'a, Sample>,
    /// `None` once the samples have ended.
    planter: Option<Planter>,
    has_hosts: bool,
    ready: std::vec::IntoIter<Sample>,
    /// Of the payloads.
    provenance: Provenance,
}

impl Stream<'_> {
    fn record(&self) -> Provenance {
        let mut provenance = self.samples.provenance();
        provenance.extend(self.provenance.clone());
        provenance
    }
}

impl Iterator for Stream<'_> {
    type Item = Result<Sample, Error>;

    fn next(&mut self) -> Option<Result<Sample, Error>> {
        if let Some(attack) = self.ready.next() {
            return Some(Ok(attack));
        }
        let planter = self.planter.as_mut()?;
        match self.samples.next() {
            Some(Ok(host)) if host.label == Some(Label::Benign) => {
                self.has_hosts = true;
                self.ready =
                    Vec::from_iter(planter.plant_in(&host)).into_iter();
                Some(Ok(host))
            }
            Some(other) => Some(other),
            None => {
                self.ready = self.planter.take()?.finish().into_iter();
                if !self.has_hosts {
                    return Some(Err(no_hosts()));
                }
                self.ready.next().map(Ok)
            }
        }
    }
}
