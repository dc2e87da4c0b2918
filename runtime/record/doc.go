// Package record holds typed records in batches, and the interfaces of the formats
// that turn them into bytes and back.
//
// A batch has one representation, in memory and in a queue, so passing records on
// is a copy of bytes and nothing is parsed twice. Rows lie one after the other:
//
//	row  = length:uint32 shape:uvarint line:uvarint cell... source
//	cell = uvarint(len(text)<<4 | type) text
//
// A cell's text is the canonical spelling of its value (value.AppendText), except
// that numbers read from JSON keep their own digits; type 0 is nil. Cells are decoded
// only when something reads them. Names stand once, in the batch's table of shapes.
// The source is the text that the row was read from, kept only when the cells
// cannot reproduce it.
package record
