//! The steps of a STARK that do not need the circle, over KoalaBear4 and against Plonky3.

use std::iter::successors;
use std::marker::PhantomData;

use ark_ff::{Field, PrimeField};
use limbwise_fields::{KoalaBear, KoalaBear4};
use limbwise_fixtures::uniform;
use limbwise_host_ref::{ntt, polynomial, stark};
use p3_commit::{Mmcs, PolynomialSpace};
use p3_field::Field as _;
use p3_field::coset::TwoAdicMultiplicativeCoset;
use p3_field::extension::BinomialExtensionField;
use p3_field::{BasedVectorSpace, PrimeCharacteristicRing};
use p3_fri::{FriFoldingStrategy, TwoAdicFriFolding};
use p3_koala_bear::{KoalaBear as TheirBase, default_koalabear_poseidon2_16};
use p3_matrix::Matrix;
use p3_matrix::dense::RowMajorMatrix;
use p3_merkle_tree::MerkleTreeMmcs;
use p3_symmetric::{CryptographicHasher, PseudoCompressionFunction};
use p3_symmetric::{PaddingFreeSponge, TruncatedPermutation};

type TheirExtension = BinomialExtensionField<TheirBase, 4>;

fn base(value: KoalaBear) -> TheirBase {
    TheirBase::from_u64(value.into_bigint().as_ref()[0])
}

fn extension(value: KoalaBear4) -> TheirExtension {
    let coordinates = Vec::from_iter(value.to_base_prime_field_elements().map(base));
    TheirExtension::from_basis_coefficients_slice(&coordinates).unwrap()
}

fn extensions(values: &[KoalaBear4]) -> Vec<TheirExtension> {
    values.iter().copied().map(extension).collect()
}

#[test]
fn folds_of_every_arity_equal_plonky3s() {
    let (folding, beta) = (TwoAdicFriFolding::<(), ()>(PhantomData), uniform(0, 1)[0]);
    for log_size in 1..=9 {
        let values = uniform::<KoalaBear4>(1, 1 << log_size);
        for log_arity in 1..=log_size {
            let expected = FriFoldingStrategy::<TheirBase, _>::fold_matrix(
                &folding,
                extension(beta),
                log_arity as usize,
                RowMajorMatrix::new(extensions(&values), 1 << log_arity),
            );
            let folded = stark::fold_two_adic(&values, beta, log_arity);
            assert_eq!(extensions(&folded), expected, "2^{log_size} rows by 2^{log_arity}");
        }
    }
}

#[test]
fn inner_products_and_linear_combinations_equal_plonky3s() {
    let columns = [0, 1, 2].map(|seed| uniform::<KoalaBear>(seed, 16));
    let transposed = RowMajorMatrix::new(columns.concat().into_iter().map(base).collect(), 16);
    let weights = uniform::<KoalaBear4>(3, 16);

    let products = columns.each_ref().map(|column| stark::inner_product(column, &weights));
    let expected = transposed.transpose().columnwise_dot_product(&extensions(&weights));
    assert_eq!(extensions(&products), expected);

    let combined = stark::combine(16, &columns.each_ref().map(Vec::as_slice), &weights[..3]);
    assert_eq!(
        extensions(&combined),
        transposed.columnwise_dot_product(&extensions(&weights[..3]))
    );
}

#[test]
fn repeated_squares_give_the_monomial_basis() {
    let (coefficients, point) = (uniform::<KoalaBear>(0, 64), uniform::<KoalaBear4>(1, 1)[0]);
    let lifted =
        Vec::from_iter(coefficients.iter().copied().map(KoalaBear4::from_base_prime_field));
    let squares = successors(Some(point), |power| Some(power.square()));
    assert_eq!(
        stark::evaluate_tensor(&coefficients, squares),
        polynomial::evaluate(&lifted, point)
    );
}

#[test]
fn pruned_paths_equal_plonky3s_below_any_cap() {
    let hash = PaddingFreeSponge::<_, 16, 8, 8>::new(default_koalabear_poseidon2_16());
    let compress = TruncatedPermutation::<_, 2, 8, 16>::new(default_koalabear_poseidon2_16());
    let column = Vec::from_iter(uniform(0, 32).into_iter().map(base));
    let leaves: Vec<[TheirBase; 8]> = column.iter().map(|&value| hash.hash_item(value)).collect();
    let parents = |layer: &Vec<_>| {
        Some(layer.as_chunks().0.iter().map(|&pair| compress.compress(pair)).collect())
    };
    let layers = Vec::from_iter(successors(Some(leaves), parents).take(5));

    let queries = [21, 3, 2, 30, 21, 7];
    for cap_height in [0, 2] {
        let mmcs = MerkleTreeMmcs::<TheirBase, TheirBase, _, _, 2, 8>::new(
            hash.clone(),
            compress.clone(),
            cap_height,
        );
        let (_, tree) = mmcs.commit(vec![RowMajorMatrix::new_col(column.clone())]);
        let (_, expected) = mmcs.open_multi_batch(&queries, &tree);
        assert_eq!(
            stark::pruned_paths(&layers[..5 - cap_height], &queries),
            expected.sibling_hashes
        );
    }
}

#[test]
fn coset_points_and_selectors_equal_plonky3s() {
    for (log_height, log_size) in [(0, 0), (0, 2), (3, 3), (3, 5)] {
        let coset = TwoAdicMultiplicativeCoset::new(TheirBase::GENERATOR, log_size).unwrap();
        let mut points = stark::coset_points::<KoalaBear>(log_size as u32);
        ntt::bit_reverse(&mut points);
        assert!(points.iter().copied().map(base).eq(coset.iter()));

        let trace = TwoAdicMultiplicativeCoset::new(TheirBase::ONE, log_height).unwrap();
        let theirs = trace.selectors_on_coset(coset);
        for (row, &x) in points.iter().enumerate() {
            let expected = [&theirs.is_first_row, &theirs.is_last_row, &theirs.is_transition];
            assert_eq!(
                stark::selectors(log_height as u32, x).map(base),
                expected.map(|column| column[row])
            );
        }
    }
}

#[test]
fn the_quotient_of_true_claims_is_that_of_long_division() {
    let (points, [alpha, z]) =
        (stark::coset_points::<KoalaBear>(4), uniform(0, 2).try_into().unwrap());
    let lift = KoalaBear4::from_base_prime_field;
    let polynomials = [1, 2].map(|seed| uniform::<KoalaBear>(seed, 8));
    let columns = polynomials
        .each_ref()
        .map(|p| Vec::from_iter(points.iter().map(|&x| polynomial::evaluate(p, x))));
    let [(first, y0), (second, y1)] = polynomials
        .map(|p| polynomial::divide_by_linear(&Vec::from_iter(p.into_iter().map(lift)), z));
    let expected = points.iter().map(|&x| {
        polynomial::evaluate(&first, lift(x)) + alpha * polynomial::evaluate(&second, lift(x))
    });
    let claims = [(&columns[0][..], z, y0), (&columns[1][..], z, y1)];
    assert_eq!(stark::coset_quotient(4, &claims, alpha), Vec::from_iter(expected));
}
