// Arithmetic that the views share.

export const dot = (a, b) => a.reduce((sum, each, i) => sum + each * b[i], 0);
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
