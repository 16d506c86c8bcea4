//! What a spreadsheet gets.

use super::summary::Cell;

/// Returns a row for each cell, with every figure in a column of its own.
pub fn sheet(cells: &[Cell]) -> Vec<Vec<String>> {
    let mut header = vec!["detector".to_owned(), "set".to_owned()];
    for rate in ["malicious", "benign", "ranked_malicious", "ranked_benign"] {
        header.extend(
            ["count", "total", "percent", "low", "high"]
                .map(|part| format!("{rate}_{part}")),
        );
    }
    header.extend(["errors", "undetermined"].map(str::to_owned));
    let mut rows = vec![header];
    for cell in cells {
        let mut row = vec![cell.detector.clone(), cell.set.clone()];
        for rate in [
            cell.malicious,
            cell.benign,
            cell.ranked.malicious,
            cell.ranked.benign,
        ] {
            row.extend(
                [rate.count(), rate.total()].map(|count| count.to_string()),
            );
            let figures = [
                rate.percent(),
                rate.ci().map(|[low, _]| low),
                rate.ci().map(|[_, high]| high),
            ];
            row.extend(figures.map(|figure| {
                figure.map(|figure| figure.to_string()).unwrap_or_default()
            }));
        }
        row.extend(
            [cell.errors, cell.undetermined].map(|count| count.to_string()),
        );
        rows.push(row);
    }
    rows
}
