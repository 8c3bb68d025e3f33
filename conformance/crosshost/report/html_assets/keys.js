// Decides which finding's timeline a key is meant for. It is never one that the reader has scrolled away from.

const STEPPING_KEYS = ["ArrowLeft", "ArrowRight", "Home", "End"];
// A thinner slice of a timeline at the screen's edge shows nothing of a step.
const LEAST_PIXELS_IN_SIGHT = 40;

function heightOnScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return Math.max(Math.min(bottom, innerHeight) - Math.max(top, 0), 0);
}

const mostlyInSight = (element) => heightOnScreen(element) > Math.min(element.offsetHeight, innerHeight) / 2;
const timelineOf = (finding) => finding.querySelector(".timeline");
const timelineHeight = (finding) => heightOnScreen(timelineOf(finding));

/** A field moves its caret by these keys, and a box that has the focus scrolls by them. */
function usesKeysItself(target) {
  if (target.matches(".filter")) return true;
  if (target.closest(".timeline")) return target.matches(".scroll") && target.scrollWidth > target.clientWidth;
  return Boolean(target.closest("pre, ol, ul, .scroll, .long"));
}

/** The one with the focus, while that is in sight. Otherwise, the one whose timeline fills most of the screen. */
export function findingFor(event, findings) {
  const { key, target } = event;
  if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return undefined;
  if (!STEPPING_KEYS.includes(key) || (usesKeysItself(target) && heightOnScreen(target))) return undefined;
  const least = (finding) =>
    timelineOf(finding).contains(target) && mostlyInSight(target) ? 1 : LEAST_PIXELS_IN_SIGHT;
  const inSight = findings.filter((finding) => finding.open && timelineHeight(finding) >= least(finding));
  const focused = inSight.find((finding) => finding.contains(target));
  if (focused && (mostlyInSight(target) || mostlyInSight(timelineOf(focused)))) return focused;
  return inSight.sort((one, other) => timelineHeight(other) - timelineHeight(one))[0];
}
