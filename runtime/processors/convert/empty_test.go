package convert_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/flowrun"
)

func TestParquetWithoutRecordsHasTheDeclaredColumns(t *testing.T) {
	result := flowrun.Flow{
		Type: "convert_record", Settings: "reader = service.typed\nwriter = \"parquet\"",
		Services: `service "csv" "typed" { fields = { order_id = "int", total = "decimal" } }`,
	}.Run(t, flowrun.Texts("order_id,total\n")...)
	require.Empty(t, result.Errors())
	require.Regexp(t, "(?s)^PAR1.*order_id.*total.*PAR1$", result.Text("success"))
}
