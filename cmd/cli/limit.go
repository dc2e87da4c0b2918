package cli

import (
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"
)

func addLimitFlag(cmd *cobra.Command) *int {
	return cmd.Flags().Int("limit", 100, "list at most `N`")
}

// upTo lists limit items, and says so if there are more.
func upTo[T any](cmd *cobra.Command, limit int, list func(n int) ([]T, error)) ([]T, error) {
	if limit < 1 {
		return nil, errors.New("--limit takes a number from 1 up")
	}
	items, err := list(min(limit, math.MaxInt-1) + 1)
	if len(items) > limit {
		fmt.Fprintf(cmd.ErrOrStderr(), "These are only the first %d; --limit shows more.\n", limit)
		items = items[:limit]
	}
	return listOf(items), err
}
