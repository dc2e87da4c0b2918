package validate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/flowrun"
)

func check(settings string) flowrun.Flow {
	return flowrun.Flow{Type: "validate_record", Settings: `reader = "jsonl"` + "\n" + settings}
}

func TestFields(t *testing.T) {
	result := check(`fields = { id = "int", day = "date", tags = "list" }
required = ["id"]
extra_fields = false`).Run(t, flowrun.Texts(`{"id":"7","day":"31 Jan 2027","tags":[1.50]}
{"id":8,"day":""}
{"id":1.5,"x":1}
{"tags":{}}
{"id":
`)...)
	assert.Equal(t, `{"id":7,"day":"2027-01-31","tags":[1.50]}`+"\n"+`{"id":8,"day":null}`+"\n", result.Text("valid"))
	assert.Regexp(t, `^{"id":1.5,"x":1,"validation_error":"field \\"id\\": .*; field \\"x\\" is not allowed"}
{"tags":{},"validation_error":"field \\"id\\" is required; field \\"tags\\": the object .* does not fit the type list"}
$`, result.Text("invalid"))
	assert.Len(t, result.Files["failure"], 1)
}

const order = `schema = jsonencode({
  required   = ["id"]
  "$defs"    = { place = { properties = { city = { type = "string", minLength = 2 } } } }
  properties = { id = { type = "integer" }, price = { minimum = 0.1 }, address = { "$ref" = "#/$defs/place" } }
})`

func TestSchema(t *testing.T) {
	const good = `{"id":123456789012345678901234,"price":0.10,"address":{"city":"Oslo"}}` + "\n"
	result := check(order).Run(t, flowrun.Texts(good+`{"id":1,"address":{"city":"O"}}`+"\n{}\n")...)
	assert.Equal(t, good, result.Text("valid"))
	assert.Regexp(t, `"validation_error":"/\$defs/place/properties/city: minLength: .*\n.*"validation_error":"required: missing properties`, result.Text("invalid"))
}

func TestABrokenBoundIsToldInPlainNumbers(t *testing.T) {
	result := check(order).Run(t, flowrun.Texts(`{"id":1,"price":-12.3}`)...)
	assert.Contains(t, result.Text("invalid"), "minimum: -12.3 is less than 0.1\"")
}

func TestUnusableSettingsFailValidation(t *testing.T) {
	for settings, words := range map[string]string{
		``:             "nothing to check",
		`schema = "{"`: "cannot be used",
		`schema = jsonencode({ "$ref" = "https://example.com/s.json" })`:                 "cannot leave the schema",
		`schema = jsonencode({ "$ref" = "file:///s.json" })`:                             "cannot leave the schema",
		`schema = jsonencode({ "$schema" = "http://json-schema.org/draft-04/schema#" })`: "are supported",
		`schema = jsonencode({ properties = { a = { type = "int" } } })`:                 `"int" is not a type`,
		`schema = jsonencode({ items = { multipleOf = 0.01 } })`:                         "cannot be checked exactly",
		`schema = jsonencode({ pattern = "(" })`:                                         "pattern",
	} {
		assert.ErrorContains(t, check(settings).Validate(t), words, settings)
	}
	require.NoError(t, check(`schema = jsonencode({ properties = { type = { const = { type = "x" } } } })`).Validate(t))
}

func BenchmarkFields(b *testing.B) {
	check(`fields = { id = "int", price = "float" }`+"\n"+`required = ["site"]`).Bench(b, 2000, 200_000)
}
func BenchmarkSchema(b *testing.B) { check(order).Bench(b, 2000, 50_000) }
