;; Arithmetic on four 64-bit limbs, the least significant first, for a prime p below 2^255.
;;
;; This file, `elements.wat` and `loops.wat` form one module. A function that is not exported is a
;; macro: it is inlined wherever it is called. So it must not `return`, and must set each local
;; before reading it.

(import "field" "p0" (global $p0 i64))
(import "field" "p1" (global $p1 i64))
(import "field" "p2" (global $p2 i64))
(import "field" "p3" (global $p3 i64))
;; This is -1/p modulo 2^64.
(import "field" "minus_inverse" (global $minus_inverse i64))
;; This is the number of bits in p.
(import "field" "bits" (global $bits i64))
;; The host computes these two. Their arguments are addresses of limbs.
(import "limbwise" "invert" (func $invert (param $result i32) (param $x i32) (param $p i32)))
(import "limbwise" "divide"
  (func $divide (param $quotient i32) (param $remainder i32) (param $x i32) (param $y i32)))
(import "circuit" "getWitness" (func $get_witness (param i32)))
(memory 1)

(type $to_limbs (func (result i64 i64 i64 i64)))

(func $prime (type $to_limbs)
  (global.get $p0) (global.get $p1) (global.get $p2) (global.get $p3))

(func $load (param $at i32) (result i64 i64 i64 i64)
  (i64.load (local.get $at)) (i64.load offset=8 (local.get $at))
  (i64.load offset=16 (local.get $at)) (i64.load offset=24 (local.get $at)))

(func $store (param $at i32) (param $x0 i64) (param $x1 i64) (param $x2 i64) (param $x3 i64)
  (i64.store (local.get $at) (local.get $x0))
  (i64.store offset=8 (local.get $at) (local.get $x1))
  (i64.store offset=16 (local.get $at) (local.get $x2))
  (i64.store offset=24 (local.get $at) (local.get $x3)))

(func $zero_extend (param $x i64) (result i64 i64 i64 i64)
  (local.get $x) (i64.const 0) (i64.const 0) (i64.const 0))

(func $sign_extend (param $x i64) (result i64 i64 i64 i64) (local $sign i64)
  (local.get $x) (local.tee $sign (i64.shr_s (local.get $x) (i64.const 63)))
  (local.get $sign) (local.get $sign))

(func $is_zero (param $x0 i64) (param $x1 i64) (param $x2 i64) (param $x3 i64) (result i32)
  (i64.eqz (i64.or (i64.or (local.get $x0) (local.get $x1)) (i64.or (local.get $x2) (local.get $x3)))))

;; Reads the limbs as an integer in two's complement.
(func $is_negative (param i64 i64 i64) (param $top i64) (result i32)
  (i64.lt_s (local.get $top) (i64.const 0)))

(func $low_limb (param $x0 i64) (param i64 i64 i64) (result i64)
  (local.get $x0))

;; Adds modulo 2^256.
(func $add
  (param $x0 i64) (param $x1 i64) (param $x2 i64) (param $x3 i64)
  (param $y0 i64) (param $y1 i64) (param $y2 i64) (param $y3 i64) (result i64 i64 i64 i64)
  (local $carry i64)
  (i64.add128 (local.get $x0) (i64.const 0) (local.get $y0) (i64.const 0))
  (local.set $carry)
  (i64.add128 (local.get $x1) (i64.const 0) (local.get $y1) (i64.const 0))
  (i64.add128 (local.get $carry) (i64.const 0))
  (local.set $carry)
  (i64.add128 (local.get $x2) (local.get $x3) (local.get $y2) (local.get $y3))
  (i64.add128 (local.get $carry) (i64.const 0)))

;; Subtracts modulo 2^256. The borrow is 0 or -1.
(func $sub
  (param $x0 i64) (param $x1 i64) (param $x2 i64) (param $x3 i64)
  (param $y0 i64) (param $y1 i64) (param $y2 i64) (param $y3 i64) (result i64 i64 i64 i64)
  (local $borrow i64)
  (i64.sub128 (local.get $x0) (i64.const 0) (local.get $y0) (i64.const 0))
  (local.set $borrow)
  (i64.sub128 (local.get $x1) (i64.const 0) (local.get $y1) (i64.const 0))
  (i64.add128 (local.get $borrow) (local.get $borrow))
  (local.set $borrow)
  (i64.sub128 (local.get $x2) (local.get $x3) (local.get $y2) (local.get $y3))
  (i64.add128 (local.get $borrow) (local.get $borrow)))

(func $and
  (param $x0 i64) (param $x1 i64) (param $x2 i64) (param $x3 i64)
  (param $y0 i64) (param $y1 i64) (param $y2 i64) (param $y3 i64) (result i64 i64 i64 i64)
  (i64.and (local.get $x0) (local.get $y0)) (i64.and (local.get $x1) (local.get $y1))
  (i64.and (local.get $x2) (local.get $y2)) (i64.and (local.get $x3) (local.get $y3)))

(func $or
  (param $x0 i64) (param $x1 i64) (param $x2 i64) (param $x3 i64)
  (param $y0 i64) (param $y1 i64) (param $y2 i64) (param $y3 i64) (result i64 i64 i64 i64)
  (i64.or (local.get $x0) (local.get $y0)) (i64.or (local.get $x1) (local.get $y1))
  (i64.or (local.get $x2) (local.get $y2)) (i64.or (local.get $x3) (local.get $y3)))

(func $xor
  (param $x0 i64) (param $x1 i64) (param $x2 i64) (param $x3 i64)
  (param $y0 i64) (param $y1 i64) (param $y2 i64) (param $y3 i64) (result i64 i64 i64 i64)
  (i64.xor (local.get $x0) (local.get $y0)) (i64.xor (local.get $x1) (local.get $y1))
  (i64.xor (local.get $x2) (local.get $y2)) (i64.xor (local.get $x3) (local.get $y3)))

;; Returns the low half of (high, low) >> (n mod 64). A shift by 64 would be one by 0, hence the two.
(func $funnel_right (param $low i64) (param $high i64) (param $n i64) (result i64)
  (i64.or (i64.shr_u (local.get $low) (local.get $n))
    (i64.shl (i64.shl (local.get $high) (i64.const 1)) (i64.xor (local.get $n) (i64.const 63)))))

;; Returns the high half of (high, low) << (n mod 64).
(func $funnel_left (param $low i64) (param $high i64) (param $n i64) (result i64)
  (i64.or (i64.shl (local.get $high) (local.get $n))
    (i64.shr_u (i64.shr_u (local.get $low) (i64.const 1)) (i64.xor (local.get $n) (i64.const 63)))))

(func $shift_right
  (param $x0 i64) (param $x1 i64) (param $x2 i64) (param $x3 i64) (param $n i64)
  (result i64 i64 i64 i64)
  (loop $limb
    (if (i64.ge_u (local.get $n) (i64.const 64)) (then
      (local.set $x0 (local.get $x1)) (local.set $x1 (local.get $x2))
      (local.set $x2 (local.get $x3)) (local.set $x3 (i64.const 0))
      (local.set $n (i64.sub (local.get $n) (i64.const 64)))
      (br $limb))))
  (call $funnel_right (local.get $x0) (local.get $x1) (local.get $n))
  (call $funnel_right (local.get $x1) (local.get $x2) (local.get $n))
  (call $funnel_right (local.get $x2) (local.get $x3) (local.get $n))
  (i64.shr_u (local.get $x3) (local.get $n)))

(func $shift_left
  (param $x0 i64) (param $x1 i64) (param $x2 i64) (param $x3 i64) (param $n i64)
  (result i64 i64 i64 i64)
  (loop $limb
    (if (i64.ge_u (local.get $n) (i64.const 64)) (then
      (local.set $x3 (local.get $x2)) (local.set $x2 (local.get $x1))
      (local.set $x1 (local.get $x0)) (local.set $x0 (i64.const 0))
      (local.set $n (i64.sub (local.get $n) (i64.const 64)))
      (br $limb))))
  (i64.shl (local.get $x0) (local.get $n))
  (call $funnel_left (local.get $x0) (local.get $x1) (local.get $n))
  (call $funnel_left (local.get $x1) (local.get $x2) (local.get $n))
  (call $funnel_left (local.get $x2) (local.get $x3) (local.get $n)))

;; Reduces an integer from -p to p - 1.
(func $reduce_signed
  (param $x0 i64) (param $x1 i64) (param $x2 i64) (param $x3 i64) (result i64 i64 i64 i64)
  (call $add (local.get $x0) (local.get $x1) (local.get $x2) (local.get $x3)
    (call $and (call $prime) (call $sign_extend (i64.shr_s (local.get $x3) (i64.const 63))))))

;; Reduces an integer from 0 to 2p - 1.
(func $reduce_once
  (param $x0 i64) (param $x1 i64) (param $x2 i64) (param $x3 i64) (result i64 i64 i64 i64)
  (call $reduce_signed
    (call $sub (local.get $x0) (local.get $x1) (local.get $x2) (local.get $x3) (call $prime))))

;; circom cuts the result of a bitwise operator to the bits of p, and then reduces it.
(func $reduce_bits
  (param $x0 i64) (param $x1 i64) (param $x2 i64) (param $x3 i64) (result i64 i64 i64 i64)
  (call $reduce_once (local.get $x0) (local.get $x1) (local.get $x2)
    (i64.and (local.get $x3) (i64.shr_u (i64.const -1) (i64.sub (i64.const 256) (global.get $bits))))))

;; Returns both halves of carry + x * y + z. The carry is first, so that calls chain on the stack.
(func $multiply_add (param $carry i64) (param $x i64) (param $y i64) (param $z i64) (result i64 i64)
  (i64.mul_wide_u (local.get $x) (local.get $y))
  (i64.add128 (local.get $z) (i64.const 0))
  (i64.add128 (local.get $carry) (i64.const 0)))

;; Returns the five limbs of t + x * y.
(func $multiply_row
  (param $t0 i64) (param $t1 i64) (param $t2 i64) (param $t3 i64)
  (param $x0 i64) (param $x1 i64) (param $x2 i64) (param $x3 i64) (param $y i64)
  (result i64 i64 i64 i64 i64)
  (i64.add128 (i64.mul_wide_u (local.get $x0) (local.get $y)) (local.get $t0) (i64.const 0))
  (call $multiply_add (local.get $x1) (local.get $y) (local.get $t1))
  (call $multiply_add (local.get $x2) (local.get $y) (local.get $t2))
  (call $multiply_add (local.get $x3) (local.get $y) (local.get $t3)))

;; Divides five limbs by 2^64 modulo p. The result is below 2p, which fits in four.
(func $montgomery_step
  (param $t0 i64) (param $t1 i64) (param $t2 i64) (param $t3 i64) (param $t4 i64)
  (result i64 i64 i64 i64)
  (call $multiply_row (local.get $t0) (local.get $t1) (local.get $t2) (local.get $t3)
    (call $prime) (i64.mul (local.get $t0) (global.get $minus_inverse)))
  (local.set $t4 (i64.add (local.get $t4)))
  (local.set $t3) (local.set $t2) (local.set $t1) (drop)
  (local.get $t1) (local.get $t2) (local.get $t3) (local.get $t4))

;; Stores x * y / R, where R is 2^256. The arguments are addresses of limbs, and may be equal.
(func $montgomery_product (export "Fr_F1m_mul") (param $x i32) (param $y i32) (param $result i32)
  (local.get $result)
  (call $zero_extend (i64.const 0))
  (call $montgomery_step (call $multiply_row (call $load (local.get $x)) (i64.load (local.get $y))))
  (call $montgomery_step (call $multiply_row (call $load (local.get $x)) (i64.load offset=8 (local.get $y))))
  (call $montgomery_step (call $multiply_row (call $load (local.get $x)) (i64.load offset=16 (local.get $y))))
  (call $montgomery_step (call $multiply_row (call $load (local.get $x)) (i64.load offset=24 (local.get $y))))
  (call $store (call $reduce_once)))

;; Stores x / R.
(func $from_montgomery (export "Fr_F1m_fromMontgomery") (param $x i32) (param $result i32)
  (local.get $result)
  (call $load (local.get $x))
  (call $montgomery_step (i64.const 0))
  (call $montgomery_step (i64.const 0))
  (call $montgomery_step (i64.const 0))
  (call $montgomery_step (i64.const 0))
  (call $store (call $reduce_once)))

;; Multiplies two integers of two limbs.
(func $short_product
  (param $x0 i64) (param $x1 i64) (param $y0 i64) (param $y1 i64) (result i64 i64 i64 i64)
  (local $t1 i64) (local $t2 i64)
  (i64.mul_wide_u (local.get $x0) (local.get $y0))
  (call $multiply_add (local.get $x1) (local.get $y0) (i64.const 0))
  (local.set $t2) (local.set $t1)
  (call $multiply_add (i64.const 0) (local.get $x0) (local.get $y1) (local.get $t1))
  (call $multiply_add (local.get $x1) (local.get $y1) (local.get $t2)))

(func (export "Fr_int_copy") (param $from i32) (param $to i32)
  (call $store (local.get $to) (call $load (local.get $from))))

(func (export "Fr_int_zero") (param $at i32)
  (call $store (local.get $at) (call $zero_extend (i64.const 0))))

;; Copies the values of the witness from `index` up to `end` into a buffer.
(func (export "gather") (param $index i32) (param $end i32) (param $mailbox i32) (param $to i32)
  (loop $value
    (call $get_witness (local.get $index))
    (call $store (local.get $to) (call $load (local.get $mailbox)))
    (local.set $to (i32.add (local.get $to) (i32.const 32)))
    (local.set $index (i32.add (local.get $index) (i32.const 1)))
    (br_if $value (i32.lt_u (local.get $index) (local.get $end)))))
