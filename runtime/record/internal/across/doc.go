// Package across holds the tests that concern several formats: round trips, conversions,
// damaged input, speed, and conformance with public samples and other implementations.
package across
