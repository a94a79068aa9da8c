//! `mimic`: a copy of one honest message, after Karimireddy, He and Jaggi (2022).
//!
//! `client=auto` takes the one that lies farthest out along the direction in which the honest
//! messages vary most. The paper learns that direction over a warm-up. Here each exchange has its
//! own, so the attack keeps no state. Cost: O(h²d) for h honest rows.

use byzopt::Real;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::statistics::Columns;
use super::strategy::{Attackers, Exchange, Strategy};
use crate::catalogue::Choice::{self, Fixed, Search};
use crate::catalogue::parameters;
use crate::error::{Error, require};
use crate::stream::{Moment, Purpose};
use crate::vector::norm;

/// A direction that survives this many steps of the power method has nearly the largest variance.
const POWER_STEPS: usize = 64;

parameters!(Mimic = "mimic", client: Choice<usize> = Fixed(0) => |call, key, default| {
    call.number(key, default, "an index from 0 or auto", |client| client != Search)
});

impl Strategy for Mimic {
    fn validate(self, honest: usize) -> Result<(), Error> {
        let Fixed(client) = self.client else { return Ok(()) };
        let expected = format!("below {honest}, the number of honest clients");
        require(client < honest, "`client` of `mimic`", &expected, client)
    }

    fn send<T: Real>(self, exchange: &Exchange<T>, to: &mut Attackers<T>) -> Result<(), Error> {
        exchange.send_same(to, |out| {
            let client = match self.client {
                Fixed(client) => client,
                _ => outermost(&Columns::new(exchange.honest, 0..out.len()), exchange.moment),
            };
            out.copy_from_slice(exchange.honest[client]);
        });
        Ok(())
    }
}

/// The top eigenvector of the Gram matrix holds the rows' coordinates along that direction.
fn outermost<T: Real>(honest: &Columns<T>, moment: Moment) -> usize {
    let gram = honest.gram();
    let mut stream = moment.server_stream(Purpose::Attack);
    let mut scores: Vec<f64> = gram.iter().map(|_| stream.sample(StandardNormal)).collect();
    let mut next = scores.clone();
    for _ in 0..POWER_STEPS {
        for (i, row) in gram.iter().enumerate() {
            next[i] = row.iter().zip(&scores).map(|(product, score)| product * score).sum();
            next[..i].iter_mut().zip(row).for_each(|(sum, product)| *sum += product * scores[i]);
        }
        let length = norm(&next);
        if !length.is_normal() {
            return 0;
        }
        scores.iter_mut().zip(&next).for_each(|(score, next)| *score = next / length);
    }
    (0..scores.len()).fold(0, |best, i| if scores[i].abs() > scores[best].abs() { i } else { best })
}
