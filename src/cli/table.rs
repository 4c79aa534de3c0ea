//! Aligned columns within 100, in colour on a terminal.

use anstyle::Style;
use std::io::Write;

const WIDTH: usize = 100;
const GAP: usize = 2;
const NARROWEST: usize = 8;

pub struct Cell(pub String, pub Style);

impl Cell {
    pub fn plain(text: String) -> Self {
        Self(text, Style::new())
    }
}

/// The groups of columns in `elastic` give way in that order, the widest of each first.
/// Their text loses its middle, since names that start alike differ at the end.
pub fn print<const N: usize>(header: [&str; N], rows: Vec<[Cell; N]>, elastic: &[&[usize]]) {
    let header = header.map(|title| Cell(title.to_owned(), Style::new().bold()));
    let rows: Vec<[Cell; N]> = [header].into_iter().chain(rows).collect();
    let mut widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].0.chars().count()).max().unwrap_or(0));
    for group in elastic {
        while widths.iter().sum::<usize>() + GAP * (N - 1) > WIDTH
            && let Some(&widest) =
                group.iter().filter(|it| widths[**it] > NARROWEST).max_by_key(|it| widths[**it])
        {
            widths[widest] -= 1;
        }
    }
    for row in rows {
        let cell = |(Cell(text, style), width): (&Cell, usize)| {
            let text = shorten(text, width);
            format!("{style}{text}{style:#}{}", " ".repeat(width + GAP - text.chars().count()))
        };
        let _ = writeln!(
            anstream::stdout(),
            "{}",
            row.iter().zip(widths).map(cell).collect::<String>().trim_end()
        );
    }
}

/// A line of a list under the table.
pub fn indented(text: &str) -> String {
    format!("{}{}", " ".repeat(GAP), shorten(text, WIDTH - GAP))
}

fn shorten(text: &str, width: usize) -> String {
    let letters: Vec<char> = text.chars().collect();
    if letters.len() <= width {
        return text.to_owned();
    }
    let end = (width - 1) / 2;
    letters[..width - 1 - end].iter().chain(&['…']).chain(&letters[letters.len() - end..]).collect()
}
