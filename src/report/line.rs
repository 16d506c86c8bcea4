//! Prints a line of `scan --json`.
//!
//! Most lines say only that a text passed. Serde checks each key of each of
//! them for escapes, a byte at a time, which is a tenth of a scan of short
//! texts. So those lines are put together from pieces that are known.

use std::{io, io::Write};

use super::{json, located::LocatedVerdict};

const PASSED: &str = ",\"flagged\":false,\"complete\":true,\
    \"not_evaluated\":[],\"top_severity\":null,\"findings\":[]}\n";

/// Writes the same bytes as [`json::write_line`].
pub fn write(row: &LocatedVerdict, out: &mut impl Write) -> io::Result<()> {
    match row {
        LocatedVerdict {
            id,
            source,
            file: Some(file),
            line,
            flagged: Some(false),
            complete: true,
            not_evaluated,
            top_severity: None,
            score: None,
            findings,
            flagged_messages,
            error: None,
        } if not_evaluated.is_empty()
            && findings.is_empty()
            && flagged_messages.is_empty()
            && [id, source, file].iter().all(|text| needs_no_escape(text)) =>
        {
            out.write_all(b"{\"id\":\"")?;
            out.write_all(id.as_bytes())?;
            out.write_all(b"\",\"source\":\"")?;
            out.write_all(source.as_bytes())?;
            out.write_all(b"\",\"file\":\"")?;
            out.write_all(file.as_bytes())?;
            out.write_all(b"\",\"line\":")?;
            serde_json::to_writer(&mut *out, line)?;
            out.write_all(PASSED.as_bytes())
        }
        _ => json::write_line(row, out),
    }
}

fn needs_no_escape(text: &str) -> bool {
    let is_plain =
        |byte| matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\\');
    // With no early exit, many bytes are tested at once.
    text.bytes().fold(true, |all, byte| all & is_plain(byte))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{DetectError, Origin, Sample, Verdict};

    #[test]
    fn every_line_is_as_serde_writes_it() {
        let answers = [
            Ok(Verdict::new(false)),
            Ok(Verdict::new(true)),
            Ok(Verdict::new(false).with_not_evaluated(["rule"])),
            Verdict::from_score(0.25, 0.5),
            Err(DetectError::new("no reply")),
        ];
        let chars = ('\0'..='\u{A0}').chain(['é', '\u{202E}']);
        let names = chars.flat_map(|c| {
            [0, 1, 2].map(|odd| {
                [0, 1, 2]
                    .map(|n| format!("a{}", if n == odd { c } else { 'b' }))
            })
        });
        for ([id, source, file], number) in names.zip(0..) {
            let sample = Sample { source, ..Sample::new(id, "Hello") };
            let line = (number % 2 == 0).then_some(number);
            let origin =
                Origin { file, line, is_document: false, cells: Vec::new() };
            for answer in answers.chunks(1) {
                let origin = Some(origin.clone());
                let row = LocatedVerdict::new(&sample, origin, answer);
                let (mut ours, mut by_serde) = (Vec::new(), Vec::new());
                write(&row, &mut ours).unwrap();
                json::write_line(&row, &mut by_serde).unwrap();
                assert_eq!(ours, by_serde, "{row:?}");
            }
        }
    }
}
