/**
 * A copy of a view without some fields and with others. Unlike a spread it reads no field, so a long
 * text or a whole thread that is fetched when read stays unfetched.
 */
export function reshape<View extends object, Key extends keyof View, Added extends object>(
  view: View,
  without: Key[],
  added?: Added,
): Omit<View, Key> & Added {
  const fields: PropertyDescriptorMap = Object.getOwnPropertyDescriptors(view);
  for (const key of without) delete fields[key];
  return Object.assign(Object.defineProperties({}, fields), added) as Omit<View, Key> & Added;
}
