package config

import (
	"fmt"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
)

// payloads is the set of what may come along a connection.
type payloads uint8

const (
	bytesPayload payloads = 1 << iota
	recordsPayload
	// unknownPayload comes from a fault upstream, and silences the checks that it would mislead.
	unknownPayload

	bothPayloads = bytesPayload | recordsPayload
)

var payloadsOf = map[graph.Payload]payloads{graph.Bytes: bytesPayload, graph.Records: recordsPayload}

func (c *compiler) checkPayloads(order []*processor) {
	settle(order, c.updatePayloads)
	for _, p := range order {
		if p.spec == nil {
			continue
		}
		c.checkFormats(p)
		for _, out := range p.outlets.ports {
			carries := graph.Bytes
			if out.carries == recordsPayload || out.carries == bothPayloads && p.works == recordsPayload && out.name != schema.Original {
				carries = graph.Records
			}
			p.Outputs = append(p.Outputs, graph.Output{Name: out.name, Carries: carries, Dropped: out.discarded && !out.consumed})
		}
	}
}

// updatePayloads only ever adds to the sets, so a cycle settles.
func (c *compiler) updatePayloads(p *processor) (changed bool) {
	if p.spec == nil {
		return false
	}
	for _, source := range p.from {
		p.arrives |= source.carries
	}
	switch {
	case p.spec.Takes != "":
		p.works = payloadsOf[p.spec.Takes]
	case p.spec.Role == schema.Source:
		p.works = bytesPayload
	case p.reader.isSet && p.writer.isSet:
		p.works = unknownPayload
	case p.reader.isSet:
		p.works = recordsPayload
	case p.writer.isSet:
		p.works = bytesPayload
	case p.arrives == bothPayloads:
		// This is reported at once: in a cycle, the unknown that it sends on comes back.
		c.errorf(p.at("from"), "Bytes and records in one queue", "%s brings bytes, and %s brings records. "+
			"Set reader to turn the bytes into records, or writer to turn the records into bytes.",
			p.firstSource(bytesPayload), p.firstSource(recordsPayload))
		p.works = unknownPayload
	default:
		p.works = p.arrives
	}
	for _, out := range p.outlets.ports {
		carries := out.carries | p.payloadsOn(out)
		changed, out.carries = changed || carries != out.carries, carries
	}
	return changed
}

func (p *processor) payloadsOn(out *port) payloads {
	switch {
	case out.declared != "":
		return payloadsOf[out.declared]
	case out.name == schema.Original:
		return p.arrives
	case out.name == schema.Failure && p.reader.isSet:
		// What its reader cannot read fails as bytes.
		return p.works | bytesPayload
	}
	return p.works
}

func (p *processor) firstSource(of payloads) string {
	for _, source := range p.from {
		if source.carries&of != 0 {
			return fmt.Sprintf("%s.%s", source.processor.name, source.name)
		}
	}
	return ""
}

// conversion is one direction between bytes and records, and the words for it.
type conversion struct {
	arg, example string
	from, to     payloads
	in, out      graph.Payload
}

var (
	reading = conversion{"reader", "csv", bytesPayload, recordsPayload, graph.Bytes, graph.Records}
	writing = conversion{"writer", "jsonl", recordsPayload, bytesPayload, graph.Records, graph.Bytes}
)

func (c *compiler) checkFormats(p *processor) {
	if p.spec.Takes == "" && p.spec.Role != schema.Source && p.reader.isSet && p.writer.isSet {
		c.errorf(p.at("writer"), "Conflicting arguments", "A processor converts what enters it once. "+
			"Keep the reader here, and move the writer to the next processor.")
		return
	}
	if writer := p.writer.service; writer != nil && writer.settings.spec.ReadOnly {
		c.errorf(p.at("writer"), "Read-only format", `%s can be read but not written. Choose another writer, such as "jsonl".`, writer.Type)
	}
	if p.spec.Converts {
		if c.checkFormat(p, reading, p.reader, format{}); !p.writer.isSet {
			c.errorf(p.header, "Missing writer", "%s needs the format to write, as in writer = %q.", p.Type, writing.example)
		}
		return
	}
	// Both on a processor of one payload is an attempt to convert: one mistake, not two.
	if c.checkFormat(p, reading, p.reader, p.writer) {
		c.checkFormat(p, writing, p.writer, p.reader)
	}
}

func (c *compiler) checkFormat(p *processor, way conversion, f, other format) (sound bool) {
	known := p.arrives != 0 && p.arrives&unknownPayload == 0
	belongs := fmt.Sprintf("A %s belongs on the first processor that needs %s, where %s enter it.", way.arg, way.out, way.in)
	switch {
	case !f.isSet && p.spec.Takes == way.out && known && p.arrives&way.from != 0:
		c.errorf(p.header, "Missing "+way.arg, "%s works on %s, but %s brings %s. Name their format, as in %s = %q.",
			p.Type, way.out, p.firstSource(way.from), way.in, way.arg, way.example)
	case !f.isSet:
		return true
	case p.spec.Role == schema.Source:
		c.errorf(p.at(way.arg), "Useless "+way.arg, "Nothing enters a source. %s", belongs)
	case p.spec.Takes == way.in:
		if other.isSet {
			belongs += " To convert between formats, use convert_record."
		}
		c.errorf(p.at(way.arg), "Useless "+way.arg, "%s works on %s. %s", p.Type, way.in, belongs)
	case known && p.arrives&way.from == 0:
		c.errorf(p.at(way.arg), "Useless "+way.arg, "%s brings %s already. %s", p.firstSource(way.to), way.out, belongs)
	default:
		return true
	}
	return false
}
