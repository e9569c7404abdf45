// What samples were called as, for each label that was carried over. See `calls` in _calls.py.

import { content } from "./arrays.js";
import { annotationNamed, tumorsByLevel, valueAt } from "./samples.js";

export const calledLabels = content.calls.map(({ label, columns, suspects, inCohort }) => {
  const column = annotationNamed(label);
  const [calls, confidences, flags] = columns.map(annotationNamed);
  const isSuspect = new Set(suspects);

  function callOf(index) {
    const [call, annotated] = [valueAt(calls, index), valueAt(column, index)];
    const [differs, unmatched] = [Boolean(call && annotated) && annotated !== call, valueAt(flags, index) === "True"];
    const onOffer = tumorsByLevel(column).has(column.values[index]);
    let contradiction = isSuspect.has(index) ? "suspect" : "differs";
    if (!onOffer) contradiction = `no tumor has its ${label}`;
    const remark = [unmatched && "unmatched", differs && contradiction].filter(Boolean).join(", ");
    return {
      index,
      call,
      confidence: valueAt(confidences, index),
      annotated,
      differs,
      unmatched,
      onOffer,
      remark: remark || undefined,
    };
  }
  return { column, columns, suspects, inCohort, callOf };
});
