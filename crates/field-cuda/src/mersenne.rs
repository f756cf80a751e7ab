//! M31 and its extensions as elements.

use limbwise_runtime::{Headers, source};

use crate::element::arkworks_arithmetic;
use crate::{CM31, Element, M31, QM31};

macro_rules! tower {
    ($($field:ident)*) => {$(
        arkworks_arithmetic!($field);

        impl Element for $field {
            fn headers() -> Headers {
                files().define("LIMBWISE_MERSENNE", stringify!($field))
            }
        }
    )*};
}
tower!(M31 CM31 QM31);

fn files() -> Headers {
    Headers::default().include([
        source!("derived.cuh" in "limbwise"),
        source!("field.cuh" in "limbwise"),
        source!("m31.cuh" in "limbwise"),
        source!("ptx.cuh" in "limbwise"),
        source!("qm31.cuh" in "limbwise"),
        source!("rows.cuh" in "limbwise"),
    ])
}
