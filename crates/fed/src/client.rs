//! A client of any solver.

use byzopt::{Real, compiled};

use crate::batch::Batch;
use crate::error::{Error, ensure};
use crate::oracle::Oracle;
use crate::request::Request;
use crate::solvers::client_half::{Job, Sampler};
use crate::solvers::{Ask, ClientMemory};

/// What a client remembers between requests: its momentum, its PAGE estimate, or in `adbo`, `sdbo`
/// and `prometheus` its own copies of x and y.
///
/// A client may miss requests or join late. PAGE then corrects from the last point that it saw, or
/// refreshes.
#[derive(Clone, Debug)]
pub struct Client<T> {
    pub(crate) index: usize,
    /// The samples in all the batches that it has evaluated.
    pub(crate) samples: u64,
    /// Its own number of local steps, for the solvers that let it choose.
    pub(crate) local_steps: Option<u16>,
    pub(crate) memory: ClientMemory<T>,
    pub(crate) scratch: Vec<T>,
}

type Reply<T> =
    fn(&mut Client<T>, &Request<T>, &mut dyn Oracle<T>, &mut Vec<T>) -> Result<(), Error>;
static REPLY: (Reply<f32>, Reply<f64>) = (Client::compute, Client::compute);

impl<T: Real> Client<T> {
    /// A client that has heard nothing yet. Its `index` keys its batches.
    pub fn new(index: usize) -> Self {
        Self {
            index,
            samples: 0,
            local_steps: None,
            memory: Default::default(),
            scratch: Vec::new(),
        }
    }

    /// Replaces `message` by the reply to `request`: its blocks for x, y and z, one after another.
    ///
    /// # Errors
    ///
    /// If the oracle fails, or the request is for a problem of another size than the last one.
    pub fn reply(
        &mut self,
        request: &Request<T>,
        oracle: &mut impl Oracle<T>,
        message: &mut Vec<T>,
    ) -> Result<(), Error> {
        compiled::instance::<Reply<T>>(&REPLY)(self, request, oracle, message)
    }

    fn compute(
        &mut self,
        request: &Request<T>,
        oracle: &mut dyn Oracle<T>,
        out: &mut Vec<T>,
    ) -> Result<(), Error> {
        let Self { index: client, samples, local_steps, .. } = *self;
        let (Request { point, carried, .. }, outline) = (request, request.outline(local_steps));
        let fits = outline.is_consistent && Ask::fits(&self.memory, point.shape());
        ensure!(fits, "the request does not fit what client {client} has stored");
        out.resize(outline.reply.total(), T::zero());
        let batch = Batch { moment: request.moment, client, ..Batch::new(0, request.batch) };
        let (sampler, scratch) = (&mut Sampler { oracle, batch, samples }, &mut self.scratch);
        let job = Job { sampler, point, carried, local_steps, out, scratch };
        request
            .ask
            .reply(&mut self.memory, job)
            .map_err(|cause| Error::Oracle { client, cause })?;
        self.samples = sampler.samples;
        Ok(())
    }
}
