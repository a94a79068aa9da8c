//! Columns of one block, from a tile to its averages, in single and in half precision.

use pulp::Arch;

use super::ones_among;
use crate::engine::back_ends::back_ends;
use crate::engine::columns::Columns;
use crate::engine::halves::average_ranks;
use crate::engine::network::MAX_BLOCK;
use crate::engine::scratch::Buffer;
use crate::engine::tile::Tile;
use crate::reader::Half;

/// The columns of a tile: a whole number of lines in either precision.
const WIDTH: usize = 256;

/// Two values that stand for zero and one, and their bits in `bf16` and in `f16`. Half precision is
/// sorted by its bits, which run backwards for negative values.
type Levels = ([f32; 2], [u16; 2], [u16; 2]);
const LEVELS: [Levels; 3] = [
    ([0.0, 1.0], [0, 0x3f80], [0, 0x3c00]),
    ([-1.0, 1.0], [0xbf80, 0x3f80], [0xbc00, 0x3c00]),
    ([-2.0, -1.0], [0xc000, 0xbf80], [0xc000, 0xbc00]),
];

/// Columns with a bit for each row: all of them for few rows, and otherwise every pair of runs that
/// the network's last merge can get, each run given rising and falling.
fn patterns(n: usize) -> Vec<u64> {
    if n <= 10 {
        return (0..1 << n).collect();
    }
    let runs = |first: usize, end: usize| {
        (first..=end).flat_map(move |cut| [(1 << end) - (1 << cut), (1 << cut) - (1 << first)])
    };
    let middle = Columns::new(n).size / 2;
    runs(0, middle).flat_map(|left| runs(middle, n).map(move |right| left | right)).collect()
}

fn rows<V: Copy>(n: usize, columns: &[u64], levels: [V; 2]) -> Vec<Vec<V>> {
    let row = |i| columns.iter().map(|bits| levels[(bits >> i & 1) as usize]).collect();
    (0..n).map(row).collect()
}

fn check(arch: Arch, n: usize, columns: &[u64], (levels, bf16, f16): Levels) {
    let (singles, halves) = (rows(n, columns, levels), [bf16, f16].map(|it| rows(n, columns, it)));
    let singles = Vec::from_iter(singles.iter().map(Vec::as_slice));
    let halves = halves.each_ref().map(|rows| Vec::from_iter(rows.iter().map(Vec::as_slice)));
    let buffer = &mut Buffer::default();
    let ranks = (0..n).map(|rank| rank..rank + 1);
    for kept in ranks.chain((0..n / 2).map(|trimmed| trimmed..n - trimmed)) {
        let expected = Vec::from_iter(columns.iter().map(|bits| {
            let ones = ones_among(&kept, n - bits.count_ones() as usize);
            (levels[0] * (kept.len() - ones) as f32 + levels[1] * ones as f32) / kept.len() as f32
        }));
        let (tile, mut out) = (Tile::borrowed(arch, &singles, 0, WIDTH), [f32::NAN; WIDTH]);
        assert!(Columns::new(n).sort_and_average(tile, kept.clone(), &mut out, buffer).is_ok());
        assert_eq!(out[..], expected, "{kept:?} of {n} in f32, {arch:?}");
        for (format, name, rows) in
            [(Half::Bf16, "bf16", &halves[0]), (Half::F16, "f16", &halves[1])]
        {
            let tile = Tile::<f32>::of_halves(arch, format, rows, 0..WIDTH).halves().unwrap();
            out.fill(f32::NAN);
            assert!(average_ranks(tile, kept.clone(), &mut out, buffer).is_ok());
            assert_eq!(out[..], expected, "{kept:?} of {n} in {name}, {arch:?}");
        }
    }
}

#[test]
fn every_rank_and_every_trimmed_mean_of_a_block_is_right() {
    for n in 1..=MAX_BLOCK {
        let mut patterns = patterns(n);
        patterns.resize(patterns.len().next_multiple_of(WIDTH), 0);
        for (arch, levels) in back_ends().into_iter().flat_map(|arch| LEVELS.map(|it| (arch, it))) {
            patterns.chunks(WIDTH).for_each(|columns| check(arch, n, columns, levels));
        }
    }
}
