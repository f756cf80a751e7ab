//! The rows that try other settings.

use ark_bn254::Bn254;
use limbwise_msm::Precompute::{self, AllWindows};
use limbwise_msm::Tuning;
use limbwise_ntt::Tiling;

use super::{Row, msm, ntt};
use crate::workloads::msm::Input;

/// Tile and window sizes near the defaults, for finding the best ones on a GPU.
pub fn sweeps() -> Vec<Row> {
    let mut rows = Vec::new();
    for (tile_bits, radix_bits, resident_threads) in [(9, 2, 640), (9, 2, 768), (8, 1, 1024)] {
        let tiling = Tiling { tile_bits, radix_bits, resident_threads };
        let id = |log_size| {
            format!("ntt-{log_size}-tile{tile_bits}-radix{radix_bits}-threads{resident_threads}")
        };
        rows.extend([20, 23].map(|log_size| (id(log_size), ntt::<Bn254>(log_size, Some(tiling)))));
    }

    let tuned =
        |log_len, precompute, tuning| msm::<Bn254>(log_len, Input::Uniform, precompute, tuning);
    for (precompute, widths) in [(AllWindows, [17, 19, 20]), (Precompute::None, [15, 16, 17])] {
        for width in widths {
            let tuning = Tuning { width: Some(width), ..Tuning::DEFAULT };
            rows.push((
                format!("msm-20-{precompute:?}-width{width}"),
                tuned(20, precompute, tuning),
            ));
        }
    }
    for share in [64, 128, 256] {
        let tuning = Tuning { share, ..Tuning::DEFAULT };
        rows.push((format!("msm-20-share{share}"), tuned(20, AllWindows, tuning)));
    }
    for (name, paired) in [("singly", false), ("paired", true)] {
        let tuning = Tuning { paired: Some(paired), ..Tuning::DEFAULT };
        rows.extend(
            [22, 23].map(|log_len| {
                (format!("msm-{log_len}-{name}"), tuned(log_len, AllWindows, tuning))
            }),
        );
    }
    rows
}
