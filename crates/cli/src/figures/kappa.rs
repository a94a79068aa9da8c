//! For each rule, the worst ratio that the falsifier finds, beside our κ and the published one.

use byzopt::{Aggregator, RuleSpec, kappa_lower_bound};
use byzopt_proofs::claims::published_kappa;
use byzopt_proofs::falsify::{Options, falsify};

use super::{CLIENTS, DELTA, SEARCHED, delta, marks, over_delta};
use crate::chart::{Axis, Figure, Line, Mark, Panel, Series, Style};
use crate::error::Result;

const CAPTION: &str = "n = 25. A rule's true κ lies between the worst ratio found and the κ that is proved. The \
    published constants are those attributed to Allouah et al. 2023, which we have second-hand; there is none for \
    the guarded rfa. tm, mean and the unguarded rfa have no κ.";

pub fn figure() -> Result<Figure> {
    let panels = ["cwtm", "cwmed", "gm", "krum", "rfa", "nnm+cwtm"].into_iter().map(panel);
    Ok(Figure {
        caption: CAPTION.into(),
        columns: ["delta", "kappa"],
        panels: panels.collect::<Result<_>>()?,
    })
}

fn panel(name: &str) -> Result<Panel> {
    let rule: RuleSpec = name.parse()?;
    let curve = |label: &str, style, kappa: &(dyn Fn(usize) -> Result<Option<f64>> + Sync)| {
        let mut points = over_delta(|f| Ok(Mark::at(delta(f), kappa(f)?.unwrap_or(f64::NAN))))?;
        points.retain(|mark| !mark.y.is_nan());
        Result::Ok(Series::new(label, style, points))
    };
    let found = marks(SEARCHED, |f| {
        Ok(Mark::at(delta(f), falsify(&Aggregator::new(&rule), &Options::new(CLIENTS, f))?.ratio()))
    })?;
    let mut series = vec![
        curve("our κ", Style::data(0).curve(Line::Solid), &|f| {
            Ok(rule.guarantee(CLIENTS, f)?.kappa())
        })?,
        Series::new("worst ratio found", Style::data(1).markers(4.5), found),
        curve("δ/(1 − 2δ), the least", Style::theory(Line::Dotted), &|f| {
            Ok(Some(kappa_lower_bound(CLIENTS, f)?))
        })?,
        curve("published κ", Style::data(2).curve(Line::Dashed), &|f| {
            Ok(published_kappa(&rule, CLIENTS, f)?)
        })?,
    ];
    series.retain(|series| !series.points.is_empty());
    let (x, y) = (Axis::linear(DELTA).between(0.0, 0.5), Axis::log("κ").between(0.02, 1.2e4));
    Ok(Panel { title: name.into(), x, y, series })
}
