package stream

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/krm-labels/krm-labels/pkg/finding"
)

const saveAsUTF8 = "Save the file as UTF-8"

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

// utf16Order returns nil for UTF-8. A manifest starts with a mark or with ASCII, so two bytes tell.
func utf16Order(data []byte) byteOrder {
	if len(data) < 2 {
		return nil
	}
	switch first, second := data[0], data[1]; {
	case first == 0xFF && second == 0xFE, first != 0 && second == 0:
		return binary.LittleEndian
	case first == 0xFE && second == 0xFF, first == 0 && second != 0:
		return binary.BigEndian
	}
	return nil
}

// decode gives data as UTF-8. A byte-order mark stays in the text, so that encode brings it back.
func decode(name string, data []byte, order byteOrder) ([]byte, error) {
	fault := func(read []byte, message string) error {
		line := bytes.Count(read, []byte("\n")) + 1
		return finding.NewError(finding.Finding{File: name, Line: line, Message: message, Fix: saveAsUTF8})
	}
	if order == nil {
		if utf8.Valid(data) {
			return data, nil
		}
		for at := 0; ; {
			r, size := utf8.DecodeRune(data[at:])
			if r == utf8.RuneError && size == 1 {
				return nil, fault(data[:at], fmt.Sprintf("the text is not UTF-8 (byte 0x%02X)", data[at]))
			}
			at += size
		}
	}
	text := make([]byte, 0, len(data)/2)
	for len(data) >= 2 {
		r := rune(order.Uint16(data))
		data = data[2:]
		if utf16.IsSurrogate(r) && len(data) >= 2 {
			if pair := utf16.DecodeRune(r, rune(order.Uint16(data))); pair != utf8.RuneError {
				r, data = pair, data[2:]
			}
		}
		if r == 0 || utf16.IsSurrogate(r) {
			return nil, fault(text, "the text is neither UTF-8 nor UTF-16")
		}
		text = utf8.AppendRune(text, r)
	}
	if len(data) > 0 {
		return nil, fault(text, "the UTF-16 text ends in half a character")
	}
	return text, nil
}

func encode(text []byte, order byteOrder) []byte {
	if order == nil {
		return text
	}
	data := make([]byte, 0, 2*len(text))
	var units [2]uint16
	for _, r := range string(text) {
		for _, unit := range utf16.AppendRune(units[:0], r) {
			data = order.AppendUint16(data, unit)
		}
	}
	return data
}
