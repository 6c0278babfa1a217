/** A copy with other members. It keeps what a spread would lose: the class, getters, and a framework's hidden marks. */
export function copyWith<T extends object>(original: T, members: object): T {
  const descriptors = { ...Object.getOwnPropertyDescriptors(original), ...Object.getOwnPropertyDescriptors(members) };
  return Object.create(Object.getPrototypeOf(original), descriptors);
}
