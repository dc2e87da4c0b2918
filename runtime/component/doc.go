// Package component is the API that processors and services are written against.
//
// A processor is a tagged config struct (see package schema), a Definition, and one of
// these interfaces:
//
//	Poller       a source that looks for data when its schedule says so
//	Listener     a source that waits to be called
//	Step         works on one FlowFile, with no effect outside weir
//	RecordStep   works on one record, with no effect outside weir
//	Holder       works on FlowFiles together: holds them, remembers them, or acts on a timer
//	Caller       a Step that calls out, and passes the answer on
//	Destination  delivers a batch of FlowFiles to the outside
//
// The engine owns transactions, back pressure, retries, dead letters, readers and
// writers, counts and provenance. It calls Steps and RecordSteps from several goroutines,
// and a Destination too when concurrency is set. A processor or service that is an
// io.Closer is closed when its definition changes, or the engine stops.
package component
