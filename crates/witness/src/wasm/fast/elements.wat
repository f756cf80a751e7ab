;; circom's operators on field elements. Each takes the address of its result, and then those of its
;; operands. An export replaces the module's function of that name.
;;
;; An element is a 64-bit head and four limbs. The two top bits of the head give its form:
;;
;;   00  Short: the value is the head's low half, as a signed integer.
;;   01  Short, and the limbs hold the value times R as well.
;;   10  Plain: the limbs hold the value.
;;   11  Montgomery: the limbs hold the value times R.
;;
;; An operator may change the form of an operand, but never makes a short one long.

(global $CACHED i64 (i64.const 0x4000000000000000))
(global $PLAIN i64 (i64.const 0x8000000000000000))
(global $MONTGOMERY i64 (i64.const 0xc000000000000000))

;; These are the addresses of constants in every recognised module.
(global $PRIME i32 (i32.const 608))
(global $R_SQUARED i32 (i32.const 672))
(global $R_CUBED i32 (i32.const 704))
(global $HALF_PRIME i32 (i32.const 1920))
;; The replaced functions kept their temporary values here. Each has room for an element.
(global $LEFT i32 (i32.const 160))
(global $RIGHT i32 (i32.const 200))
(global $INVERSE i32 (i32.const 240))
(global $BASE i32 (i32.const 280))
(global $POWER i32 (i32.const 320))

(func $limbs_at (param $x i32) (result i32)
  (i32.add (local.get $x) (i32.const 8)))

(func $limbs (param $x i32) (result i64 i64 i64 i64)
  (i64.load offset=8 (local.get $x)) (i64.load offset=16 (local.get $x))
  (i64.load offset=24 (local.get $x)) (i64.load offset=32 (local.get $x)))

(func $short (param $x i32) (result i64)
  (i64.extend32_s (i64.load (local.get $x))))

(func $is_short (param $x i32) (result i32)
  (i64.ge_s (i64.load (local.get $x)) (i64.const 0)))

(func $are_short (param $x i32) (param $y i32) (result i32)
  (i64.ge_s (i64.or (i64.load (local.get $x)) (i64.load (local.get $y))) (i64.const 0)))

(func $is_montgomery (param $x i32) (result i32)
  (i64.ge_u (i64.load (local.get $x)) (global.get $MONTGOMERY)))

(func $put_short (param $result i32) (param $value i32)
  (i64.store (local.get $result) (i64.extend_i32_u (local.get $value))))

(func $put_long
  (param $result i32) (param $form i64) (param $x0 i64) (param $x1 i64) (param $x2 i64) (param $x3 i64)
  (i64.store (local.get $result) (local.get $form))
  (i64.store offset=8 (local.get $result) (local.get $x0))
  (i64.store offset=16 (local.get $result) (local.get $x1))
  (i64.store offset=24 (local.get $result) (local.get $x2))
  (i64.store offset=32 (local.get $result) (local.get $x3)))

;; Stores a signed integer, as a short element if it fits.
(func $put_integer (param $result i32) (param $value i64)
  (if (i64.eq (local.get $value) (i64.extend32_s (local.get $value)))
    (then (call $put_short (local.get $result) (i32.wrap_i64 (local.get $value))))
    (else (call $put_long (local.get $result) (global.get $PLAIN)
      (call $reduce_signed (call $sign_extend (local.get $value)))))))

;; Stores a value below p, as a short element if it is small.
(func $put_plain (param $result i32) (param $x0 i64) (param $x1 i64) (param $x2 i64) (param $x3 i64)
  (if (call $is_zero
        (i64.shr_u (local.get $x0) (i64.const 31)) (local.get $x1) (local.get $x2) (local.get $x3))
    (then (i64.store (local.get $result) (local.get $x0)))
    (else (call $put_long (local.get $result) (global.get $PLAIN)
      (local.get $x0) (local.get $x1) (local.get $x2) (local.get $x3)))))

(func $copy (param $result i32) (param $x i32)
  (if (call $is_short (local.get $x))
    (then (call $put_short (local.get $result) (i32.wrap_i64 (i64.load (local.get $x)))))
    (else (call $put_long (local.get $result) (i64.load (local.get $x)) (call $limbs (local.get $x))))))

(func (export "Fr_copy") (export "loop Fr_copy") (param $result i32) (param $x i32)
  (call $copy (local.get $result) (local.get $x)))

;; Changes of form.

;; Returns the value of an element that is short or plain.
(func $widen (param $x i32) (result i64 i64 i64 i64)
  (if (type $to_limbs) (call $is_short (local.get $x))
    (then (call $reduce_signed (call $sign_extend (call $short (local.get $x)))))
    (else (call $limbs (local.get $x)))))

;; Returns the value of any element. One in Montgomery form is left plain, for its next use.
(func $value (param $x i32) (result i64 i64 i64 i64)
  (if (call $is_montgomery (local.get $x)) (then
    (call $from_montgomery (call $limbs_at (local.get $x)) (call $limbs_at (local.get $x)))
    (i64.store (local.get $x) (global.get $PLAIN))))
  (call $widen (local.get $x)))

;; Returns the value in two's complement. In circom, a value above p / 2 is negative.
(func $signed_value (param $x i32) (result i64 i64 i64 i64)
  (if (type $to_limbs)
    (call $is_negative (call $sub (call $load (global.get $HALF_PRIME)) (call $value (local.get $x))))
    (then (call $sub (call $widen (local.get $x)) (call $prime)))
    (else (call $widen (local.get $x)))))

(func (export "Fr_toLongNormal") (param $x i32)
  (call $put_long (local.get $x) (global.get $PLAIN) (call $value (local.get $x))))

(func $to_montgomery (export "Fr_toMontgomery") (param $x i32)
  (if (i64.ne (i64.and (i64.load (local.get $x)) (global.get $CACHED)) (i64.const 0)) (then (return)))
  (call $put_long (local.get $x) (i64.or (i64.load (local.get $x)) (global.get $CACHED))
    (call $widen (local.get $x)))
  ;; Most sums start from 0.
  (if (call $is_zero (call $limbs (local.get $x))) (then (return)))
  (call $montgomery_product
    (call $limbs_at (local.get $x)) (global.get $R_SQUARED) (call $limbs_at (local.get $x))))

;; Returns a long form that both operands can be read in, and the limbs of each in that form.
(func $in_one_form (param $x i32) (param $y i32) (result i64 i64 i64 i64 i64 i64 i64 i64 i64)
  (if (result i64 i64 i64 i64 i64 i64 i64 i64 i64)
    (i32.or (call $is_montgomery (local.get $x)) (call $is_montgomery (local.get $y)))
    (then
      (if (i64.eqz (i64.and (i64.and (i64.load (local.get $x)) (i64.load (local.get $y))) (global.get $CACHED)))
        (then (call $to_montgomery (local.get $x)) (call $to_montgomery (local.get $y))))
      (global.get $MONTGOMERY) (call $limbs (local.get $x)) (call $limbs (local.get $y)))
    (else (global.get $PLAIN) (call $widen (local.get $x)) (call $widen (local.get $y)))))

;; Arithmetic.

(func $Fr_add (export "Fr_add") (param $result i32) (param $x i32) (param $y i32)
  (if (call $are_short (local.get $x) (local.get $y))
    (then (call $put_integer (local.get $result)
      (i64.add (call $short (local.get $x)) (call $short (local.get $y)))))
    (else (call $put_long (local.get $result)
      (call $reduce_once (call $add (call $in_one_form (local.get $x) (local.get $y))))))))

(func $Fr_sub (export "Fr_sub") (param $result i32) (param $x i32) (param $y i32)
  (if (call $are_short (local.get $x) (local.get $y))
    (then (call $put_integer (local.get $result)
      (i64.sub (call $short (local.get $x)) (call $short (local.get $y)))))
    (else (call $put_long (local.get $result)
      (call $reduce_signed (call $sub (call $in_one_form (local.get $x) (local.get $y))))))))

(func (export "Fr_neg") (param $result i32) (param $x i32)
  (call $put_short (global.get $LEFT) (i32.const 0))
  (call $Fr_sub (local.get $result) (global.get $LEFT) (local.get $x)))

(func $Fr_mul (export "Fr_mul") (param $result i32) (param $x i32) (param $y i32) (local $form i64)
  (if (call $are_short (local.get $x) (local.get $y)) (then
    (call $put_integer (local.get $result)
      (i64.mul (call $short (local.get $x)) (call $short (local.get $y))))
    (return)))
  ;; After this, the form of x is at least that of y in the table above.
  (if (i64.lt_u (i64.load (local.get $x)) (i64.load (local.get $y)))
    (then (local.get $x) (local.set $x (local.get $y)) (local.set $y)))
  (if (call $is_short (local.get $y)) (then
    (if (i64.eqz (call $short (local.get $y)))
      (then (call $put_short (local.get $result) (i32.const 0)) (return)))
    (if (i64.eq (call $short (local.get $y)) (i64.const 1))
      (then (call $copy (local.get $result) (local.get $x)) (return)))))
  (if (i32.eqz (call $is_montgomery (local.get $x)))
    (then (call $multiply_plain (local.get $result) (local.get $x) (local.get $y)) (return)))
  (if (call $is_short (local.get $y)) (then (call $to_montgomery (local.get $y))))
  ;; The factor R of x cancels, so the product has the form of the limbs of y.
  (local.set $form (i64.or (i64.and (i64.load (local.get $y)) (global.get $CACHED)) (global.get $PLAIN)))
  (i64.store (local.get $result) (local.get $form))
  (call $montgomery_product
    (call $limbs_at (local.get $x)) (call $limbs_at (local.get $y)) (call $limbs_at (local.get $result))))

;; Multiplies a plain x by a short or plain y.
(func $multiply_plain (param $result i32) (param $x i32) (param $y i32)
  (local $y0 i64) (local $y1 i64) (local $y2 i64) (local $y3 i64)
  (call $widen (local.get $y))
  (local.set $y3) (local.set $y2) (local.set $y1) (local.set $y0)
  ;; Each recognised prime is above 2^252, so a product of two values below 2^126 is reduced already.
  (if (call $is_zero
        (i64.shr_u (i64.or (i64.load offset=16 (local.get $x)) (local.get $y1)) (i64.const 62))
        (i64.or (i64.load offset=24 (local.get $x)) (i64.load offset=32 (local.get $x)))
        (local.get $y2) (local.get $y3))
    (then (call $put_long (local.get $result) (global.get $PLAIN)
      (call $short_product (i64.load offset=8 (local.get $x)) (i64.load offset=16 (local.get $x))
        (local.get $y0) (local.get $y1))))
    (else
      (call $store (global.get $RIGHT) (local.get $y0) (local.get $y1) (local.get $y2) (local.get $y3))
      (call $montgomery_product (call $limbs_at (local.get $x)) (global.get $RIGHT) (global.get $RIGHT))
      (call $montgomery_product (global.get $RIGHT) (global.get $R_CUBED) (call $limbs_at (local.get $result)))
      (i64.store (local.get $result) (global.get $MONTGOMERY)))))

;; The inverse of 0 is 0.
(func $Fr_inv (export "Fr_inv") (param $result i32) (param $x i32)
  (if (call $is_montgomery (local.get $x))
    (then
      (call $invert (global.get $RIGHT) (call $limbs_at (local.get $x)) (global.get $PRIME))
      (call $montgomery_product (global.get $RIGHT) (global.get $R_CUBED) (call $limbs_at (local.get $result)))
      (i64.store (local.get $result) (global.get $MONTGOMERY)))
    (else
      (call $store (global.get $RIGHT) (call $widen (local.get $x)))
      (call $invert (global.get $RIGHT) (global.get $RIGHT) (global.get $PRIME))
      (call $put_plain (local.get $result) (call $load (global.get $RIGHT))))))

(func (export "Fr_div") (param $result i32) (param $x i32) (param $y i32)
  (call $Fr_inv (global.get $INVERSE) (local.get $y))
  (call $Fr_mul (local.get $result) (local.get $x) (global.get $INVERSE)))

;; Leaves the quotient's limbs at $LEFT and the remainder's at $RIGHT. A divisor of 0 traps.
(func $long_division (param $x i32) (param $y i32) (local $x0 i64) (local $y0 i64)
  (call $store (global.get $LEFT) (call $value (local.get $x)))
  (call $store (global.get $RIGHT) (call $value (local.get $y)))
  (if (call $is_zero (call $and (i64.const 0) (i64.const -1) (i64.const -1) (i64.const -1)
        (call $or (call $load (global.get $LEFT)) (call $load (global.get $RIGHT)))))
    (then
      (local.set $x0 (i64.load (global.get $LEFT)))
      (local.set $y0 (i64.load (global.get $RIGHT)))
      (i64.store (global.get $LEFT) (i64.div_u (local.get $x0) (local.get $y0)))
      (i64.store (global.get $RIGHT) (i64.rem_u (local.get $x0) (local.get $y0))))
    (else (call $divide (global.get $LEFT) (global.get $RIGHT) (global.get $LEFT) (global.get $RIGHT)))))

(func (export "Fr_idiv") (param $result i32) (param $x i32) (param $y i32)
  (call $long_division (local.get $x) (local.get $y))
  (call $put_plain (local.get $result) (call $load (global.get $LEFT))))

(func (export "Fr_mod") (param $result i32) (param $x i32) (param $y i32)
  (call $long_division (local.get $x) (local.get $y))
  (call $put_plain (local.get $result) (call $load (global.get $RIGHT))))

;; Squares and multiplies whole elements, so that a small power stays short or plain.
(func (export "Fr_pow") (param $result i32) (param $x i32) (param $y i32)
  (call $copy (global.get $BASE) (local.get $x))
  (call $put_short (global.get $POWER) (i32.const 1))
  (call $store (global.get $LEFT) (call $value (local.get $y)))
  (loop $bit
    (if (i32.wrap_i64 (i64.and (i64.load (global.get $LEFT)) (i64.const 1)))
      (then (call $Fr_mul (global.get $POWER) (global.get $POWER) (global.get $BASE))))
    (call $store (global.get $LEFT) (call $shift_right (call $load (global.get $LEFT)) (i64.const 1)))
    (if (i32.eqz (call $is_zero (call $load (global.get $LEFT)))) (then
      (call $Fr_mul (global.get $BASE) (global.get $BASE) (global.get $BASE))
      (br $bit))))
  (call $copy (local.get $result) (global.get $POWER)))

;; Bitwise operators.

(func $Fr_band (export "Fr_band") (param $result i32) (param $x i32) (param $y i32)
  (call $put_plain (local.get $result) (call $and (call $value (local.get $x)) (call $value (local.get $y)))))

(func (export "Fr_bor") (param $result i32) (param $x i32) (param $y i32)
  (call $put_plain (local.get $result)
    (call $reduce_once (call $or (call $value (local.get $x)) (call $value (local.get $y))))))

(func (export "Fr_bxor") (param $result i32) (param $x i32) (param $y i32)
  (call $put_plain (local.get $result)
    (call $reduce_once (call $xor (call $value (local.get $x)) (call $value (local.get $y))))))

(func (export "Fr_bnot") (param $result i32) (param $x i32)
  (call $put_plain (local.get $result)
    (call $reduce_bits (call $xor (call $value (local.get $x)) (call $sign_extend (i64.const -1))))))

;; Returns the signed distance of a shift. One that does not fit in 32 bits becomes 256.
(func $distance (param $y i32) (result i64) (local $low i64)
  (if (result i64) (call $is_short (local.get $y))
    (then (call $short (local.get $y)))
    (else
      (local.set $low (i64.extend_i32_s (call $Fr_toInt (local.get $y))))
      (select (local.get $low) (i64.const 256)
        (call $is_zero (call $xor (call $signed_value (local.get $y)) (call $sign_extend (local.get $low))))))))

;; Shifts right by n, or left by -n. The result is 0 unless the distance is below the bits of p.
(func $shift (param $result i32) (param $x i32) (param $n i64)
  (if (i64.lt_u (local.get $n) (global.get $bits))
    (then (call $put_plain (local.get $result) (call $shift_right (call $value (local.get $x)) (local.get $n))))
    (else
      (local.set $n (i64.sub (i64.const 0) (local.get $n)))
      (if (i64.lt_u (local.get $n) (global.get $bits))
        (then (call $put_plain (local.get $result)
          (call $reduce_bits (call $shift_left (call $value (local.get $x)) (local.get $n)))))
        (else (call $put_short (local.get $result) (i32.const 0)))))))

(func $Fr_shr (export "Fr_shr") (param $result i32) (param $x i32) (param $y i32)
  (call $shift (local.get $result) (local.get $x) (call $distance (local.get $y))))

(func (export "Fr_shl") (param $result i32) (param $x i32) (param $y i32)
  (call $shift (local.get $result) (local.get $x) (i64.sub (i64.const 0) (call $distance (local.get $y)))))

;; Comparisons and conditions. The macros decide short operands, and call a function for the rest.

(func $are_equal_values (export "Fr_eqR") (param $x i32) (param $y i32) (result i32)
  ;; `return` drops the form, which is still on the stack.
  (return (call $is_zero (call $xor (call $in_one_form (local.get $x) (local.get $y))))))

(func $is_greater_value (export "Fr_gtR") (param $x i32) (param $y i32) (result i32)
  (call $is_negative (call $sub (call $signed_value (local.get $y)) (call $signed_value (local.get $x)))))

;; Returns the low 32 bits of the signed value, which circom uses as an index.
(func $Fr_toInt (export "Fr_toInt") (param $x i32) (result i32)
  (if (result i32) (call $is_short (local.get $x))
    (then (i32.load (local.get $x)))
    (else (i32.wrap_i64 (call $low_limb (call $signed_value (local.get $x)))))))

(func $are_equal (param $x i32) (param $y i32) (result i32)
  (if (result i32) (call $are_short (local.get $x) (local.get $y))
    (then (i32.eq (i32.wrap_i64 (i64.load (local.get $x))) (i32.wrap_i64 (i64.load (local.get $y)))))
    (else (call $are_equal_values (local.get $x) (local.get $y)))))

(func $is_greater (param $x i32) (param $y i32) (result i32)
  (if (result i32) (call $are_short (local.get $x) (local.get $y))
    (then (i32.gt_s (i32.wrap_i64 (i64.load (local.get $x))) (i32.wrap_i64 (i64.load (local.get $y)))))
    (else (call $is_greater_value (local.get $x) (local.get $y)))))

(func $is_true (param $x i32) (result i32)
  (if (result i32) (call $is_short (local.get $x))
    (then (i32.ne (i32.wrap_i64 (i64.load (local.get $x))) (i32.const 0)))
    (else (i32.eqz (call $is_zero (call $limbs (local.get $x)))))))

(func (export "Fr_isTrue") (export "loop Fr_isTrue") (param $x i32) (result i32)
  (call $is_true (local.get $x)))

(func (export "Fr_eq") (export "loop Fr_eq") (param $result i32) (param $x i32) (param $y i32)
  (call $put_short (local.get $result) (call $are_equal (local.get $x) (local.get $y))))

(func (export "Fr_neq") (export "loop Fr_neq") (param $result i32) (param $x i32) (param $y i32)
  (call $put_short (local.get $result) (i32.eqz (call $are_equal (local.get $x) (local.get $y)))))

(func (export "Fr_gt") (export "loop Fr_gt") (param $result i32) (param $x i32) (param $y i32)
  (call $put_short (local.get $result) (call $is_greater (local.get $x) (local.get $y))))

(func (export "Fr_lt") (export "loop Fr_lt") (param $result i32) (param $x i32) (param $y i32)
  (call $put_short (local.get $result) (call $is_greater (local.get $y) (local.get $x))))

(func (export "Fr_geq") (export "loop Fr_geq") (param $result i32) (param $x i32) (param $y i32)
  (call $put_short (local.get $result) (i32.eqz (call $is_greater (local.get $y) (local.get $x)))))

(func (export "Fr_leq") (export "loop Fr_leq") (param $result i32) (param $x i32) (param $y i32)
  (call $put_short (local.get $result) (i32.eqz (call $is_greater (local.get $x) (local.get $y)))))

(func (export "Fr_land") (param $result i32) (param $x i32) (param $y i32)
  (call $put_short (local.get $result) (i32.and (call $is_true (local.get $x)) (call $is_true (local.get $y)))))

(func (export "Fr_lor") (param $result i32) (param $x i32) (param $y i32)
  (call $put_short (local.get $result) (i32.or (call $is_true (local.get $x)) (call $is_true (local.get $y)))))

(func (export "Fr_lnot") (param $result i32) (param $x i32)
  (call $put_short (local.get $result) (i32.eqz (call $is_true (local.get $x)))))
