//! What a measurement is given to work on.

use super::{
    attacks::Attacks,
    provenance::Provenance,
    samples::{Line, Lines, Samples},
};
use crate::model::{Attack, Cause, Error, Label, LeftOut, Sample};

/// The samples, attacks or other items of a measurement, with the record of
/// where they came from.
///
/// One is made from [`Attacks`], from [`Samples`], from a `Vec`, or with
/// [`Inputs::new`] from any iterator.
pub struct Inputs<'a, T>(Box<dyn Recorded<T> + 'a>);

/// Items whose record is whole once they have run out.
trait Recorded<T>: Send {
    fn next(&mut self) -> Option<Result<T, Error>>;
    fn record(&self) -> Provenance;
}

impl<'a, T> Inputs<'a, T> {
    /// Takes items from a reader of your own. Its first error ends the measurement.
    pub fn new(
        items: impl IntoIterator<Item = Result<T, Error>, IntoIter: Send + 'a>,
    ) -> Inputs<'a, T> {
        Inputs::with_provenance(items.into_iter(), Provenance::default())
    }

    pub(crate) fn with_provenance(
        items: impl Iterator<Item = Result<T, Error>> + Send + 'a,
        provenance: Provenance,
    ) -> Inputs<'a, T> {
        Inputs::of(Reader { items, record: move |_: &_| provenance.clone() })
    }

    /// Takes items, and the way to their record.
    pub(crate) fn recorded<I>(
        items: I,
        record: fn(&I) -> Provenance,
    ) -> Inputs<'a, T>
    where
        I: Iterator<Item = Result<T, Error>> + Send + 'a,
    {
        Inputs::of(Reader { items, record })
    }

    fn of(items: impl Recorded<T> + 'a) -> Inputs<'a, T> {
        Inputs(Box::new(items))
    }

    pub(crate) fn provenance(&self) -> Provenance {
        self.0.record()
    }

    /// Returns these items and then some others.
    pub(crate) fn then(self, later: Inputs<'a, T>) -> Inputs<'a, T>
    where
        T: 'a,
    {
        Inputs::of(Both { first: self, later })
    }

    /// Changes each item as it passes.
    pub(crate) fn edited(
        self,
        edit: impl Fn(&mut T) + Send + 'a,
    ) -> Inputs<'a, T>
    where
        T: 'a,
    {
        Inputs::of(Edited { items: self, edit })
    }

    /// Turns each item into others, or enters it in the account of what is left out.
    pub(crate) fn converted<U: Send + 'a>(
        self,
        convert: Convert<T, U>,
    ) -> Inputs<'a, U>
    where
        T: 'a,
    {
        Inputs::of(Converted {
            items: self,
            convert,
            left_out: LeftOut::default(),
            ready: Vec::new().into_iter(),
        })
    }
}

impl<T> Iterator for Inputs<'_, T> {
    type Item = Result<T, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next()
    }
}

impl<'a, T: Send + 'a> From<Vec<T>> for Inputs<'a, T> {
    fn from(items: Vec<T>) -> Inputs<'a, T> {
        Inputs::new(items.into_iter().map(Ok))
    }
}

impl From<Attacks> for Inputs<'_, Attack> {
    fn from(attacks: Attacks) -> Self {
        let record = |attacks: &Attacks| attacks.provenance().clone();
        Inputs::of(Reader { items: attacks, record })
    }
}

impl From<Samples> for Inputs<'_, Sample> {
    fn from(samples: Samples) -> Self {
        let record = |samples: &Samples| samples.provenance().clone();
        Inputs::of(Reader { items: samples, record })
    }
}

impl Lines {
    pub(crate) fn into_inputs(self) -> Inputs<'static, Vec<Line>> {
        Inputs::of(Reader { items: self, record: Lines::provenance })
    }
}

/// Items, with the way to their record.
struct Reader<I, F> {
    items: I,
    record: F,
}

impl<T, I, F> Recorded<T> for Reader<I, F>
where
    I: Iterator<Item = Result<T, Error>> + Send,
    F: Fn(&I) -> Provenance + Send,
{
    fn next(&mut self) -> Option<Result<T, Error>> {
        self.items.next()
    }

    fn record(&self) -> Provenance {
        (self.record)(&self.items)
    }
}

struct Both<'a, T> {
    first: Inputs<'a, T>,
    later: Inputs<'a, T>,
}

impl<T> Recorded<T> for Both<'_, T> {
    fn next(&mut self) -> Option<Result<T, Error>> {
        self.first.next().or_else(|| self.later.next())
    }

    fn record(&self) -> Provenance {
        let mut provenance = self.first.provenance();
        provenance.extend(self.later.provenance());
        provenance
    }
}

struct Edited<'a, T, F> {
    items: Inputs<'a, T>,
    edit: F,
}

impl<T, F: Fn(&mut T) + Send> Recorded<T> for Edited<'_, T, F> {
    fn next(&mut self) -> Option<Result<T, Error>> {
        let mut next = self.items.next()?;
        if let Ok(item) = &mut next {
            (self.edit)(item);
        }
        Some(next)
    }

    fn record(&self) -> Provenance {
        self.items.provenance()
    }
}

type Convert<T, U> = fn(T) -> Result<Vec<U>, (Cause, Label)>;

struct Converted<'a, T, U> {
    items: Inputs<'a, T>,
    convert: Convert<T, U>,
    left_out: LeftOut,
    ready: std::vec::IntoIter<U>,
}

impl<T, U: Send> Recorded<U> for Converted<'_, T, U> {
    fn next(&mut self) -> Option<Result<U, Error>> {
        loop {
            if let Some(item) = self.ready.next() {
                return Some(Ok(item));
            }
            match self.items.next()?.map(self.convert) {
                Ok(Ok(items)) => self.ready = items.into_iter(),
                Ok(Err((cause, label))) => {
                    self.left_out.add(cause, Some(label), 1)
                }
                Err(err) => return Some(Err(err)),
            }
        }
    }

    fn record(&self) -> Provenance {
        let mut provenance = self.items.provenance();
        provenance.left_out.merge(&self.left_out);
        provenance
    }
}
