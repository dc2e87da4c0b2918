// Package expression compiles and runs weir's run-time expressions and templates on expr.
//
// expr parses the source. One pass over its tree then checks names and types, folds
// constants and lowers every read, operator and function to a call of a Go closure, so
// that the values and their rules are those of package value. expr compiles the lowered
// tree, and its VM runs it: jumps, loops and variables are its own.
//
// The VM calls func(any) any and func(any, any) any without reflection or allocation,
// so every closure has one of those shapes and reports an error by panicking with a
// failure, which the VM recovers.
package expression
