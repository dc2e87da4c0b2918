package model

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"
	"strconv"
	"unsafe"
)

// Int64Digits is how many digits an int64 always holds.
const Int64Digits = 18

// Number is the text of a number, taken apart.
type Number struct {
	negative bool
	// digits has no zero at either end. The value is digits times ten to the exponent.
	digits   []byte
	exponent int
	// Places counts the decimal places as written, zeros included.
	Places int
}

// Split reads a number as JSON spells it, and reuses n's memory.
func (n *Number) Split(text []byte) {
	n.negative, n.digits, n.exponent = text[0] == '-', n.digits[:0], 0
	fraction := 0
	for i, c := range text {
		if c > '9' {
			const huge = 1 << 24
			written, _ := strconv.Atoi(view(text[i+1:])) // out of range, it is the nearest int
			n.exponent += max(-huge, min(written, huge))
			break
		}
		switch {
		case c == '.':
			fraction = 1
		case c > '0' || c == '0' && len(n.digits) > 0:
			n.digits = append(n.digits, c)
			fallthrough
		case c == '0':
			n.exponent -= fraction
		}
	}
	n.Places = max(-n.exponent, 0)
	for len(n.digits) > 0 && n.digits[len(n.digits)-1] == '0' {
		n.digits, n.exponent = n.digits[:len(n.digits)-1], n.exponent+1
	}
	if len(n.digits) == 0 {
		n.exponent = 0
	}
}

// Significant counts the digits from the first to the last that is not zero.
func (n *Number) Significant() int { return len(n.digits) }

// whole counts the digits before the point.
func (n *Number) whole() int { return max(len(n.digits)+n.exponent, 0) }

// Float returns the float of 32 or 64 bits that stands for text, which n is split from.
// It is faithful if it is written with the same digits.
func (n *Number) Float(text []byte, bits int) (f float64, faithful bool) {
	f, err := strconv.ParseFloat(view(text), bits)
	const sureDigits, sureExponent = 15, 290
	if err != nil || bits == 64 && len(n.digits) <= sureDigits && n.exponent > -sureExponent {
		return f, err == nil
	}
	var buffer [32]byte
	var again Number
	for _, as := range []int{bits, 64} {
		again.Split(strconv.AppendFloat(buffer[:0], f, 'e', -1, as))
		if again.exponent == n.exponent && bytes.Equal(again.digits, n.digits) {
			return f, true
		}
	}
	return f, false
}

// unscaled appends the number times ten to the scale, which must be whole, in big-endian
// two's complement: in size bytes, or with size 0 in as few as hold it.
func (n *Number) unscaled(dst []byte, scale, size int) (small int64, _ []byte) {
	zeros, sign := n.exponent+scale, byte(0)
	if n.negative && len(n.digits) > 0 {
		sign = 0xff
	}
	var buffer [8]byte
	word := buffer[:]
	if len(n.digits)+zeros <= Int64Digits || len(n.digits) == 0 {
		for _, digit := range n.digits {
			small = 10*small + int64(digit-'0')
		}
		if small *= int64(math.Pow10(min(zeros, Int64Digits))); n.negative {
			small = -small
		}
		binary.BigEndian.PutUint64(word, uint64(small))
	} else {
		large, _ := new(big.Int).SetString(string(n.digits)+string(bytes.Repeat([]byte{'0'}, zeros)), 10)
		word = make([]byte, large.BitLen()/8+1)
		if n.negative {
			large.Sub(new(big.Int).Lsh(big.NewInt(1), uint(8*len(word))), large)
		}
		large.FillBytes(word)
	}
	for len(word) > 1 && word[0] == sign && (word[1]^sign)&0x80 == 0 {
		word = word[1:]
	}
	for range size - len(word) {
		dst = append(dst, sign)
	}
	return small, append(dst, word...)
}

// appendDecimal writes an unscaled value, which is in s.Bytes unless that is empty.
func appendDecimal(dst []byte, s Scalar, scale int) []byte {
	var buffer [24]byte
	var digits []byte
	if len(s.Bytes) > 8 {
		large := new(big.Int).SetBytes(s.Bytes)
		if s.Bytes[0] >= 0x80 {
			large.Sub(large, new(big.Int).Lsh(big.NewInt(1), uint(8*len(s.Bytes))))
		}
		digits = []byte(large.String())
	} else {
		for i, b := range s.Bytes {
			if s.Int = s.Int<<8 | int64(b); i == 0 {
				s.Int = int64(int8(b))
			}
		}
		digits = strconv.AppendInt(buffer[:0], s.Int, 10)
	}
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	whole := max(len(digits)-scale, 0)
	if dst = append(dst, digits[:whole]...); whole == 0 {
		dst = append(dst, '0')
	}
	if scale > 0 {
		dst = append(dst, '.')
	}
	for range scale - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits[whole:]...)
}

// view spares a copy for parsers, which keep nothing of their text.
func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// DecimalBytes returns how many bytes hold every decimal of a precision.
func DecimalBytes(precision int) int {
	return int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8))
}
