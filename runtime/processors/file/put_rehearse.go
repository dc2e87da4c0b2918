package file

import "github.com/weir/weir/lang/expression"

// Rehearse is component.Rehearser.
func (c *putConfig) Rehearse(env *expression.Env) (claim string, err error) {
	if c.Path == nil {
		return "", nil
	}
	path, err := c.Path.Path(env)
	if err != nil || c.OnConflict != conflictFail {
		return "", err
	}
	return "the file " + path, nil
}
