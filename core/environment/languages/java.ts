import type { Folder } from "../folder.ts";
import type { Findings } from "../language.ts";

const GRADLE = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
const MAVEN_RELEASE =
  /<(?:maven\.compiler\.(?:release|source|target)|java\.version|release|source)>\s*(?:1\.)?(\d+)\s*</;
const GRADLE_TOOLCHAIN = /(?:JavaLanguageVersion\.of|jvmToolchain)\(\s*(\d+)/;
const GRADLE_RELEASE =
  /(?:source|target)Compatibility[ =]+(?:JavaVersion\.VERSION_|['"])?(?:1[._])?(\d+)/;
const ANDROID = /^android\s*\{|com\.android\.(tools\.build|application|library)/m;
const LONG_TERM_RELEASES = [8, 11, 17, 21, 25];

export function java(folder: Folder): Findings | undefined {
  const file = folder.find("pom.xml", ...GRADLE, "build.xml");
  if (!file || folder.within("pom.xml", ...GRADLE, "build.xml")) return undefined;
  const text = folder.text(file);
  // No sandbox has Android's SDK, and an install that fails keeps the others from being cached.
  if (folder.path !== "." && ANDROID.test(text)) return undefined;
  if (file === "pom.xml" && !/<\/project\s*>/.test(text)) {
    throw folder.malformed(file, "its <project> element is not whole");
  }
  const release = (file === "pom.xml" ? MAVEN_RELEASE : GRADLE_RELEASE).exec(text)?.[1];
  const newest = file === "pom.xml" ? undefined : runsWrapper(folder);
  const version = GRADLE_TOOLCHAIN.exec(text)?.[1] ??
    (Number(release) > Number(newest) ? undefined : newest) ??
    (release && compilerFor(Number(release)));
  const jdk = { name: "java", version, file };
  if (file === "build.xml") return { tools: [jdk, { name: "ant", file }], test: "ant test" };

  const [name, wrapper, program, fetch] = file === "pom.xml"
    ? ["maven", "mvnw", "mvn", "--batch-mode --quiet dependency:go-offline"]
    : ["gradle", "gradlew", "gradle", "--no-daemon --quiet testClasses"];
  const run = folder.has(wrapper) ? `sh ${wrapper}` : program;
  return {
    tools: folder.has(wrapper) ? [jdk] : [jdk, { name, file }],
    install: { command: `${run} ${fetch}`, program: "java", file },
    test: `${run} test`,
  };
}

/** The JDK for a wrapper whose Gradle does not start on later ones: 17 needs 7.3, and 21 8.5. */
function runsWrapper(folder: Folder): string | undefined {
  const [, major, minor] = /^distributionUrl.*gradle-(\d+)\.(\d+)/m
    .exec(folder.text("gradle/wrapper/gradle-wrapper.properties")) ?? [];
  const gradle = Number(major) * 100 + Number(minor);
  return gradle < 500 ? "8" : gradle < 703 ? "11" : gradle < 805 ? "17" : undefined;
}

/**
 * A release is what the code is compiled for, which a later JDK also does. 17 compiles for 7 and
 * later, and is the oldest that today's build plugins all run on.
 */
function compilerFor(release: number): string {
  if (release < 7) return "8";
  return String(LONG_TERM_RELEASES.find((lts) => lts >= Math.max(release, 17)) ?? release);
}
