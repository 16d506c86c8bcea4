//! The rows of a file that holds traces.

use serde_json::Value;

use super::columns::TEXT;
use crate::{
    input::{
        chat::{USUAL_KEYS, Unread, id_in},
        options::{Format, Options},
        provenance::Layout,
        table::Row,
        traces,
        traces::Envelope,
    },
    model::{Error, Place, Sample, setting::FORMAT},
};

pub struct Spans {
    pub format: Format,
    /// The attribute with the messages, if the user has named one.
    pub text_field: Option<String>,
    group_field: Option<String>,
    /// The spans of the last row that have not been taken.
    ready: std::vec::IntoIter<Unread>,
}

impl Spans {
    /// Tells by its first row whether a file is to be read as traces.
    pub fn recognise(first: &Row, options: &Options) -> Option<Spans> {
        let named = options.text_field.as_ref();
        let named = named.filter(|_| !options.is_text_field_optional);
        let format = match options.format.filter(|format| format.is_trace()) {
            Some(format) => format,
            None => {
                let format = Envelope::of(&first.value)?.format;
                let is_filled = |name: &str| {
                    first.get(name).is_some_and(|cell| !cell.is_null())
                };
                // A table of texts may have the ids of spans beside them.
                let has_texts = match named.map(String::as_str) {
                    Some("input") if format == Format::Langfuse => false,
                    Some(name) => {
                        !name.starts_with("attributes.")
                            && first.get(name).is_some()
                    }
                    None => {
                        format == Format::Spans
                            && TEXT
                                .into_iter()
                                .chain(USUAL_KEYS)
                                .any(is_filled)
                    }
                };
                (!has_texts).then_some(format)?
            }
        };
        Some(Spans {
            format,
            text_field: named.cloned(),
            group_field: options.group_field.clone(),
            ready: Vec::new().into_iter(),
        })
    }

    pub fn next(&mut self) -> Option<Unread> {
        self.ready.next()
    }

    /// Takes a row apart. Each of its spans has the label of `sample`.
    pub fn open(
        &mut self,
        row: Value,
        sample: &Sample,
        place: &Place,
        layout: &mut Layout,
    ) -> Result<(), Error> {
        let Some(envelope) = Envelope::of(&row) else {
            return Err(place.error(
                "this row is no span, observation or run of a trace",
                format_args!("remove it, or name another {FORMAT}"),
            ));
        };
        let spans = envelope.spans(row).into_iter().map(|span| {
            let group = layout.group_of(self.group_field.as_deref(), |name| {
                id_in(span.field(name).as_deref()?)
            });
            let sample =
                Sample { group: group.or(sample.group), ..sample.clone() };
            traces::unread(span, sample, place, self.text_field.as_deref())
        });
        self.ready = Vec::from_iter(spans).into_iter();
        Ok(())
    }
}
