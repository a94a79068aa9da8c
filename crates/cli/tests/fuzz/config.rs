//! Damaged configs and checkpoints.

use std::fs;
use std::path::Path;

use byzopt_lab::internal::checkpoint::{self, Record};
use byzopt_lab::internal::{Datasets, engine};
use byzopt_lab::{Config, Draft, Lab, Status};

use crate::damage::damage;

#[test]
fn a_damaged_config_is_refused_or_reads_back() {
    let good = "task = 'quadratic'\nrounds = 4\nstep = { x = 0.5 }\n[quadratic]\nsigma = 1\n\
        [sweep]\nrule = ['krum', 'gm']\ntogether = [{ clients = 10, byzantine = 3 }]\n";
    damage(&[good], |bytes| {
        let Ok(draft) = String::from_utf8_lossy(bytes).parse::<Draft>() else { return false };
        let again: Draft = draft.to_string().parse().unwrap();
        assert_eq!(again.to_string(), draft.to_string());
        draft.points().is_ok()
    });
}

/// The checksum is made to match, as if the damage had come before the file was written.
#[test]
fn a_damaged_checkpoint_is_refused_or_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("checkpoint");
    for solver in ["br-fedbim", "br-fedbip", "fednest", "afbo"] {
        let text = format!(
            "task = 'quadratic'\nsolver = '{solver}'\nrule = 'cclip'\nclients = 3\n\
             quadratic.dimension = 1"
        );
        let (lab, config) = (Lab::default(), Config::stored(&text, Path::new("")).unwrap());
        let build = || engine::build(&config, &mut Datasets::new(&lab)).unwrap();
        let mut first = build();
        first.advance().unwrap();
        let (status, metrics) = (Status::Unfinished, vec![first.measure().unwrap()]);
        let record = Record { config: text, table_sha256: None, status, seconds: 1.0, metrics };
        let head = [&b"byzopt checkpoint\n"[..], &1_u32.to_le_bytes()].concat();
        let body = [rmp_serde::to_vec_named(&record).unwrap(), first.save().unwrap()].concat();

        damage(&[body], |body| {
            let mut bytes = [&head, body].concat();
            bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
            fs::write(&file, bytes).unwrap();
            let read = checkpoint::read(&file);
            // Some file systems wait for the disk when a file is overwritten.
            fs::remove_file(&file).unwrap();
            let Ok(Some(read)) = read else { return false };
            let mut engine = build();
            Config::stored(&read.record.config, Path::new("")).is_ok()
                && engine.restore(&read.state).is_ok()
                && (0..2).all(|_| engine.advance().is_ok() && engine.measure().is_ok())
        });
    }
}
