//! From one file a client to rows of floats, and from their aggregate back to a model.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use byzopt::Real;

use super::dtype::Dtype;
use super::layout::{Layout, Tensor};
use super::reader::Reader;
use super::{Faulty, Model};
use crate::console::{self, count, list, quote};
use crate::error::{Error, Result};
use crate::files::{Clients, Updates, Values, reserve};

/// What the rows of floats leave out.
#[derive(Debug)]
pub struct Rest {
    pub layout: Layout,
    /// The sound clients' integers and booleans, client by client, in the dtypes of `layout`.
    integers: Vec<u8>,
}

/// Reads one model a client. A faulty client gets a row of NaN, so that all keep their indices.
/// More than `f` of them are an error.
pub fn read(paths: &[PathBuf], f: usize) -> Result<Updates> {
    require_distinct(paths)?;
    let mut layouts = Vec::new();
    for path in paths {
        layouts.push(open(path)?.map(|reader| reader.layout));
    }
    let readable: Vec<&Layout> = layouts.iter().flatten().collect();
    let layout = Layout::of_majority(&readable).unwrap_or_default();
    let fault = |own: Faulty<Layout>| own.and_then(|own| layout.require_match(&own)).err();
    let faults = layouts.into_iter().map(fault).collect();
    let mut stack = Stack { paths, f, faults, rest: Rest { layout, integers: Vec::new() } };
    stack.require_few_faults()?;
    let others = stack.rest.layout.tensors.iter().filter(|tensor| !tensor.is_float());
    let others: Vec<String> = others.map(|tensor| quote(&tensor.name)).collect();
    if !others.is_empty() {
        let names = list("tensor", &others);
        console::note(format!("the rule sees only floats; the lower median serves for {names}"));
    }

    let is_double = stack.rest.layout.tensors.iter().any(|tensor| tensor.dtype == Dtype::F64);
    let values =
        if is_double { Values::Double(stack.rows()?) } else { Values::Single(stack.rows()?) };
    let clients =
        Clients { count: paths.len(), faults: stack.named_faults(), ..Clients::default() };
    Ok(Updates { values, clients, rest: Some(stack.rest) })
}

/// A client decides what its file holds, but not whether the file can be opened. A misspelt path
/// must not use up one of f.
pub fn open(path: &Path) -> Result<Faulty<Reader<BufReader<File>>>> {
    let refusal = |cause: String| Error::new(format!("cannot read it: {cause}")).in_file(path);
    let facts = fs::metadata(path).map_err(|cause| refusal(cause.to_string()))?;
    if !facts.is_file() {
        return Err(refusal("it is not an ordinary file".into()));
    }
    let file = File::open(path).map_err(|cause| refusal(cause.to_string()))?;
    Ok(Reader::open(BufReader::new(file), facts.len()))
}

fn require_distinct(paths: &[PathBuf]) -> Result<()> {
    let mut seen = HashMap::new();
    for path in paths {
        if let Some(first) = path.canonicalize().ok().and_then(|file| seen.insert(file, path)) {
            let cause = format!("this is the same file as {}; give each once", first.display());
            return Err(Error::new(cause).in_file(path));
        }
    }
    Ok(())
}

struct Stack<'a> {
    paths: &'a [PathBuf],
    f: usize,
    faults: Vec<Option<String>>,
    rest: Rest,
}

impl Stack<'_> {
    fn rows<T: Real>(&mut self) -> Result<Vec<T>> {
        let (n, tensors) = (self.paths.len(), &self.rest.layout.tensors);
        let total = |floats: bool, size: fn(&Tensor) -> usize| {
            let chosen = tensors.iter().filter(|tensor| tensor.is_float() == floats);
            chosen.map(size).fold(0, usize::saturating_add)
        };
        // A model without floats gets a column all the same, in which to mark a client as faulty.
        let (d, integer_bytes) = (total(true, Tensor::count).max(1), total(false, Tensor::bytes));
        let mut values = reserve(n, d)?;
        let mut integers = reserve(n, integer_bytes)?;
        for (client, path) in self.paths.iter().enumerate() {
            let start = integers.len();
            if self.faults[client].is_none() {
                let layout = &self.rest.layout;
                let read = |reader| append(reader, layout, &mut values, &mut integers);
                self.faults[client] = open(path)?.and_then(read).err();
            }
            if self.faults[client].is_some() {
                self.require_few_faults()?;
                values.truncate(client * d);
                integers.truncate(start);
            }
            let filler = if self.faults[client].is_some() { T::nan() } else { T::zero() };
            values.resize((client + 1) * d, filler);
        }
        self.rest.integers = integers;
        Ok(values)
    }

    fn named_faults(&self) -> Vec<String> {
        let clients = self.paths.iter().zip(&self.faults).enumerate();
        let name = |(index, (path, fault)): (usize, (&PathBuf, &Option<String>))| {
            let file = path.display().to_string().replace(char::is_control, " ");
            Some(format!("client {index}: {file} {}", fault.as_ref()?))
        };
        clients.filter_map(name).collect()
    }

    fn require_few_faults(&self) -> Result<()> {
        const SHOWN: usize = 30;
        let (faults, f) = (self.named_faults(), self.f);
        if faults.len() <= f {
            return Ok(());
        }
        let lines: String = faults.iter().take(SHOWN).map(|fault| format!("\n  {fault}")).collect();
        Err(Error::new(format!("{}, but f is {f}:{lines}", count(faults.len(), "faulty client"))))
    }
}

/// Adds one client's values, each of which has to fit the dtype that `layout` gives it.
fn append<T: Real>(
    mut reader: Reader<BufReader<File>>,
    layout: &Layout,
    floats: &mut Vec<T>,
    integers: &mut Vec<u8>,
) -> Faulty<()> {
    // The file was closed in between, since there may be more clients than file handles.
    layout.require_match(&reader.layout)?;
    for (own, shared) in reader.layout.by_name().into_iter().zip(layout.by_name()) {
        let (found, tensor) = (reader.layout.tensors[own].dtype, &layout.tensors[shared]);
        let (bytes, largest) = (reader.read(own)?, tensor.dtype.largest());
        let mut items = bytes.chunks_exact(found.size());
        let misfit = match tensor.is_float() {
            true => items.map(|item| found.float(item)).find(|&value| {
                floats.push(T::narrow(value));
                !(-largest..=largest).contains(&value)
            }),
            false => (!items.all(|item| tensor.dtype.push_integer(found.integer(item), integers)))
                .then_some(0.0),
        };
        let cause = match misfit {
            None => continue,
            Some(value) if value.is_finite() => {
                format!("a value that overflows {}", tensor.dtype.name())
            }
            Some(_) => "a NaN or an infinity".into(),
        };
        return Err(format!("holds {cause} at {}", quote(&tensor.name)));
    }
    Ok(())
}

impl Rest {
    /// The model with these floats, and with the lower median of the sound clients' other values.
    pub fn model<T: Real>(&self, mut floats: &[T]) -> Model {
        let others = self.layout.tensors.iter().filter(|tensor| !tensor.is_float());
        let width: usize = others.map(Tensor::bytes).sum();
        let (mut data, mut start) = (vec![Vec::new(); self.layout.tensors.len()], 0);
        let mut column = Vec::new();
        for index in self.layout.by_name() {
            let (tensor, out) = (&self.layout.tensors[index], &mut data[index]);
            let (dtype, size) = (tensor.dtype, tensor.dtype.size());
            out.reserve_exact(tensor.bytes());
            if tensor.is_float() {
                let own;
                (own, floats) = floats.split_at(tensor.count());
                own.iter().for_each(|value| dtype.push_float(value.widen(), out));
                continue;
            }
            for _ in 0..tensor.count() {
                column.clear();
                let clients = self.integers.chunks(width);
                column.extend(clients.map(|client| dtype.integer(&client[start..][..size])));
                let lower_middle = (column.len() - 1) / 2;
                dtype.push_integer(*column.select_nth_unstable(lower_middle).1, out);
                start += size;
            }
        }
        Model { layout: self.layout.clone(), data }
    }
}
